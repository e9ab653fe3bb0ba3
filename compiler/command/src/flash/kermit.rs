//! Kermit over a serial port, to a calculator that is serving.

use crate::Report;
use kermit_proto::{Client, Command, Config, Error, Event, OutgoingFile};
use serialport::{ClearBuffer, SerialPort};
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};
use terzet_backend::delivery::Parcel;

const BAUD: u32 = 9600;
const POLL: Duration = Duration::from_millis(10);
/// An idle server sends NAKs, and wants a pause between transactions.
const SETTLE: Duration = Duration::from_millis(100);
/// The calculator may collect garbage before it answers.
const PATIENCE: Duration = Duration::from_secs(3);
const RETRIES: u32 = 5;
/// Silence from the start means that nothing is listening.
const FIRST_RETRIES: u32 = 2;

pub fn open_port(name: &str) -> Result<Box<dyn SerialPort>, Report> {
    serialport::new(name, BAUD).timeout(POLL).open().map_err(|error| {
        let help = if error.kind() == serialport::ErrorKind::Io(ErrorKind::PermissionDenied) {
            "join the group that owns the port (often `dialout`), and log in again"
        } else {
            "plug in the cable and name its port, such as /dev/ttyUSB0, /dev/cu.usbserial or COM3"
        };
        Report::with_help(format!("cannot open the serial port `{name}`: {error}"), help)
    })
}

/// `progress` is told how many bytes of all the parcels have arrived.
pub fn send(
    port: &mut dyn SerialPort,
    parcels: &[Parcel],
    progress: impl FnMut(u64),
) -> Result<(), Report> {
    let (message, help) = match transfer(port, parcels, progress) {
        Ok(Ok(())) => return Ok(()),
        Ok(Err(Error::Timeout)) => (
            "the calculator does not answer".into(),
            "check the cable, and that the calculator is set to 9600 baud by wire and is running SERVER",
        ),
        Ok(Err(error)) => (
            format!("the transfer failed: {}", error.to_string().escape_debug()),
            "check that the calculator has free memory, and that the game is not named like one of its commands",
        ),
        Err(error) => {
            (format!("the serial port failed: {error}"), "check that the cable is still plugged in")
        }
    };
    Err(Report::with_help(message, help))
}

fn transfer(
    port: &mut dyn SerialPort,
    parcels: &[Parcel],
    mut progress: impl FnMut(u64),
) -> io::Result<Result<(), Error>> {
    let mut config = Config::default();
    (config.timeout, config.retries, config.first_packet_retries) =
        (PATIENCE, RETRIES, Some(FIRST_RETRIES));
    let mut client = Client::new(config);
    std::thread::sleep(SETTLE);
    port.clear(ClearBuffer::Input)?;
    let files = parcels.iter().map(|parcel| OutgoingFile {
        name: parcel.name.clone().into(),
        data: parcel.bytes.clone(),
    });
    client.start(Instant::now(), Command::Send(files.collect())).map_err(io::Error::other)?;

    let (mut stored, mut buffer) = (0, [0; 256]);
    loop {
        while let Some(packet) = client.poll_output(Instant::now()) {
            port.write_all(&packet)?;
        }
        while let Some(event) = client.poll_event() {
            match event {
                Event::Progress { sent, .. } => {
                    let earlier: usize = parcels[..stored].iter().map(|it| it.bytes.len()).sum();
                    progress(earlier as u64 + sent);
                }
                Event::FileEnd { discarded: false } => stored += 1,
                // Once every file is stored, it does not matter if the farewell is lost.
                Event::Done | Event::Error(_) if stored == parcels.len() => return Ok(Ok(())),
                Event::Done => return Ok(Err(Error::Remote("a file was refused".into()))),
                Event::Error(error) => return Ok(Err(error)),
                _ => {}
            }
        }
        match port.read(&mut buffer) {
            Ok(count) => client.handle_input(Instant::now(), &buffer[..count]),
            Err(error) if error.kind() == ErrorKind::TimedOut => {}
            Err(error) => return Err(error),
        }
        client.handle_timeout(Instant::now());
    }
}
