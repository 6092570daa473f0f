//! A stand-in for an outside service, on the loopback interface.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::eventually;

#[derive(Clone, Debug)]
pub(crate) struct Received {
    pub(crate) method: String,
    /// With its query.
    pub(crate) path: String,
    /// By lower-case name.
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: Vec<u8>,
}

impl Received {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    /// Of its query and its body together.
    pub(crate) fn fields(&self) -> BTreeMap<String, String> {
        let query = self.path.split_once('?').map_or("", |(_, query)| query);
        form_urlencoded::parse(query.as_bytes())
            .chain(form_urlencoded::parse(&self.body))
            .map(|(name, value)| (name.into(), value.into()))
            .collect()
    }
}

/// The status, any header lines that each end in CRLF, and the body.
pub(crate) type Answer = (u16, &'static str, Value);

pub(crate) struct Double {
    pub(crate) url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Double {
    pub(crate) fn accepting() -> Self {
        Self::start(|_| (200, "", Value::Null))
    }

    /// It lasts until the tests end, so that no other test gets its port.
    pub(crate) fn start(answer: impl Fn(&Received) -> Answer + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let double = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            received: Arc::default(),
        };
        let shared = Arc::new((answer, double.received.clone()));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                std::thread::spawn(move || {
                    let mut reader = BufReader::new(stream);
                    while let Some(request) = read_request(&mut reader) {
                        shared.1.lock().unwrap().push(request.clone());
                        let (status, headers, body) = shared.0(&request);
                        let body = if body.is_null() { String::new() } else { body.to_string() };
                        let response = format!(
                            "HTTP/1.1 {status} \r\n{headers}content-length: {}\r\n\r\n{body}",
                            body.len()
                        );
                        // The caller may have given up.
                        let _ = reader.get_mut().write_all(response.as_bytes());
                    }
                });
            }
        });
        double
    }

    pub(crate) fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }

    #[track_caller]
    pub(crate) fn wait_for(&self, what: &str, is_wanted: impl Fn(&Received) -> bool) -> Received {
        eventually(what, || self.received().into_iter().find(&is_wanted))
    }
}

fn read_request(reader: &mut BufReader<TcpStream>) -> Option<Received> {
    let mut lines =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next()?;
    let (method, path) = first.rsplit_once(' ')?.0.split_once(' ')?;
    let headers: BTreeMap<_, _> = lines
        .filter_map(|line| {
            line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        })
        .collect();
    let mut body =
        vec![0; headers.get("content-length").map_or(Some(0), |length| length.parse().ok())?];
    reader.read_exact(&mut body).ok()?;
    Some(Received { method: method.into(), path: path.into(), headers, body })
}
