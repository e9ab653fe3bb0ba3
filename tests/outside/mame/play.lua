-- Plays a replay, and saves the screen at some of its ticks. The test writes plan.lua.
local plan = dofile("plan.lua")
local machine = manager.machine
local cpu = machine.devices[":maincpu"]
local memory = cpu.spaces["program"]
local ports = machine.ioport.ports

-- MAME drops a line where it cuts its frames apart. The cut moves, so two snapshots show them all.
local SECOND_SNAPSHOT_DELAY = 16

local ticks, frames_to_snapshot, frames_to_settle = 0, 0, 0

local function hold(players)
  for number, player in ipairs(players) do
    for _, field in pairs(ports[":CONTR" .. number .. "X"].fields) do
      field:set_value(128 + player.x)
    end
    for _, field in pairs(ports[":CONTR" .. number .. "Y"].fields) do
      field:set_value(128 - player.y)
    end
    for button, name in ipairs({ "a", "b", "c", "d" }) do
      ports[":BUTTONS"].fields["P" .. number .. " Button " .. button]:set_value(player[name] and 1 or 0)
    end
  end
end

-- The 6809 also reads the byte after an instruction, so an address alone proves nothing.
local function running(address)
  return cpu.state["CURPC"].value == address
end

local frames_passed = memory:read_u16(plan.wake + 1)

-- A tap ends when it is collected, so these are global.
TAPS = {
  memory:install_read_tap(plan.tick, plan.tick, "tick", function()
    if running(plan.tick) then
      ticks = ticks + 1
      frames_to_snapshot = plan.snapshots[ticks] and SECOND_SNAPSHOT_DELAY + 8 or 0
      -- A game that reads a controller during its tick must wait until MAME has sampled it.
      if plan.reads_late then
        hold(plan.keys[ticks + 1] or {})
        frames_to_settle = 3
      end
    end
  end),
  memory:install_write_tap(frames_passed, frames_passed, "wake", function()
    if running(plan.wake) then
      -- MAME samples its inputs at 60 Hz, so the next keys go down as soon as the game has these.
      hold(not plan.reads_late and plan.keys[ticks + 2] or {})
    elseif frames_to_snapshot + frames_to_settle > 0 then
      return 0 -- The game sleeps on, with its picture up.
    end
  end),
}

emu.register_frame_done(function()
  if frames_to_snapshot == 1 or frames_to_snapshot == 1 + SECOND_SNAPSHOT_DELAY then
    machine.video:snapshot()
  end
  if frames_to_snapshot == 1 and ticks == #plan.keys then
    os.exit(0) -- MAME 0.251 can crash as it shuts down a script that has taps.
  end
  frames_to_snapshot = math.max(frames_to_snapshot - 1, 0)
  frames_to_settle = math.max(frames_to_settle - 1, 0)
end)

hold(plan.keys[1])
