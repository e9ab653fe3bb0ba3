-- Prints the cycles from one address to another. The test writes plan.lua.
local plan = dofile("plan.lua")
local machine = manager.machine
local cpu = machine.devices[":maincpu"]

local function on_first_arrival(address, action)
  local arrived = false
  return cpu.spaces["program"]:install_read_tap(address, address, "arrival", function()
    if not arrived and cpu.state["CURPC"].value == address then
      arrived = true
      action(math.floor(machine.time:as_double() * 1500000 + 0.5))
    end
  end)
end

local start

-- A tap ends when it is collected, so these are global.
TAPS = {
  on_first_arrival(plan.from, function(cycle)
    start = cycle
  end),
  on_first_arrival(plan.to, function(cycle)
    print("cycles " .. cycle - start)
    os.exit(0) -- MAME 0.251 can crash as it shuts down a script that has taps.
  end),
}
