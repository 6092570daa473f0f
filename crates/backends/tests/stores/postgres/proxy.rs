//! Stands between a store and its server, and spoils the next COMMIT.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread::spawn;

use parking_lot::Mutex;

/// A simple-query message: its tag, its length and its text.
const COMMIT: &[u8] = b"Q\0\0\0\x0bCOMMIT\0";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    /// The connection drops, and the server never gets the COMMIT.
    LoseCommit,
    /// The connection drops, and the server commits.
    LoseReply,
    /// Both sides stay connected and hear no more, as when a node is paused or a cable is pulled.
    Freeze,
}

pub(super) struct Proxy {
    pub(super) url: String,
    next_fault: Arc<Mutex<Option<Fault>>>,
}

impl Proxy {
    pub(super) fn before(url: &str) -> Self {
        let server = url.split(['@', '/']).nth(3).unwrap().to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = url.replace(&server, &listener.local_addr().unwrap().to_string());
        let proxy = Self { url, next_fault: Arc::default() };
        let next_fault = proxy.next_fault.clone();
        spawn(move || {
            for client in listener.incoming().flatten() {
                let (server, next_fault) =
                    (TcpStream::connect(&server).unwrap(), next_fault.clone());
                spawn(move || forward(client, server, &next_fault));
            }
        });
        proxy
    }

    pub(super) fn spoil_next_commit(&self, fault: Fault) {
        *self.next_fault.lock() = Some(fault);
    }
}

fn forward(
    mut client: TcpStream,
    mut server: TcpStream,
    next_fault: &Mutex<Option<Fault>>,
) -> std::io::Result<()> {
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (mut replies, mut back) = (server.try_clone()?, client.try_clone()?);
    // It reads on once the client has gone, so that only the server ends the server's side.
    spawn(move || {
        let _ = std::io::copy(&mut replies, &mut back);
        std::io::copy(&mut replies, &mut std::io::sink())
    });
    let mut buffer = vec![0; 1 << 16];
    loop {
        let length = client.read(&mut buffer)?;
        let bytes = &buffer[..length];
        if bytes.is_empty() {
            return server.shutdown(Shutdown::Write);
        }
        let fault =
            bytes.strip_suffix(COMMIT).and_then(|before| Some((next_fault.lock().take()?, before)));
        match fault {
            None => server.write_all(bytes)?,
            Some((Fault::Freeze, before)) => return server.write_all(before),
            Some((fault, before)) => {
                client.shutdown(Shutdown::Both)?;
                server.write_all(if fault == Fault::LoseReply { bytes } else { before })?;
                return server.shutdown(Shutdown::Write);
            }
        }
    }
}
