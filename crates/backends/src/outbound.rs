//! HTTP calls to other systems: bounded in time and size, and kept off private networks where a user gave the address.

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::dns::{Name, Resolve, Resolving};
use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use reqwest::{Client, Method, RequestBuilder, Url};
use url::Host;

const LARGEST_ANSWER_BYTES: usize = 4 << 20;
const LONGEST_URL_BYTES: usize = 2048;
const NOT_PUBLIC: &str = "the address is not a public one";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Anywhere,
    /// By HTTPS, and with no proxy, which would resolve names where they cannot be checked.
    PublicOnly,
}

impl Reach {
    pub fn allowing_private(is_allowed: bool) -> Self {
        if is_allowed { Self::Anywhere } else { Self::PublicOnly }
    }

    /// A name is checked again at each connection, since what it resolves to can change.
    pub fn check(self, text: &str) -> Result<Url, String> {
        let url = Url::parse(text).ok().filter(|url| {
            matches!(url.scheme(), "http" | "https") && text.len() <= LONGEST_URL_BYTES
        });
        let url = url.ok_or(format!(
            "give a whole http or https URL of at most {LONGEST_URL_BYTES} bytes"
        ))?;
        let is_private = match url.host() {
            Some(Host::Ipv4(address)) => !is_public(address.into()),
            Some(Host::Ipv6(address)) => !is_public(address.into()),
            Some(Host::Domain(name)) => {
                name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
            }
            None => true,
        };
        match self {
            Self::PublicOnly if is_private => Err(NOT_PUBLIC.into()),
            Self::PublicOnly if url.scheme() != "https" => Err("use https".into()),
            _ => Ok(url),
        }
    }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_reserved = matches!(
                address.octets(),
                [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
            );
            !(is_reserved
                || address.is_private()
                || address.is_loopback()
                || address.is_link_local())
        }
        // Global unicast, less the two ranges that wrap an IPv4 address.
        IpAddr::V6(address) => match address.segments() {
            [0x2002, ..] | [0x2001, 0, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

struct PublicResolver;

impl Resolve for PublicResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let public: Vec<_> = found.filter(|address| is_public(address.ip())).collect();
            if public.is_empty() {
                Err(NOT_PUBLIC.into())
            } else {
                Ok(Box::new(public.into_iter()) as _)
            }
        })
    }
}

pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Vec<u8>,
}

/// How a delivery went. The text is for the log: it names no address and quotes no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sent {
    Delivered(String),
    /// It may go better later.
    Failed(String),
    /// The receiver says that it is there no more.
    Gone(String),
}

impl Sent {
    pub(crate) fn of(answer: &Result<Answer, String>, is_gone: impl Fn(&Answer) -> bool) -> Self {
        match answer {
            Err(cause) => Self::Failed(cause.clone()),
            Ok(answer) if (200..300).contains(&answer.status) => {
                Self::Delivered(format!("HTTP {}", answer.status))
            }
            Ok(answer) if is_gone(answer) => Self::Gone(format!("HTTP {}", answer.status)),
            Ok(answer) => Self::Failed(format!("HTTP {}", answer.status)),
        }
    }
}

pub(crate) struct Outbound {
    reach: Reach,
    timeout: Duration,
    /// Made at the first call, since it reads the machine's certificates.
    client: OnceLock<Result<Client, String>>,
}

impl Outbound {
    pub(crate) fn new(reach: Reach, timeout: Duration) -> Self {
        Self { reach, timeout, client: OnceLock::new() }
    }

    pub(crate) fn reach(&self) -> Reach {
        self.reach
    }

    fn client(&self) -> Result<&Client, String> {
        let build = || {
            let builder = Client::builder()
                .timeout(self.timeout)
                .redirect(Policy::none())
                .user_agent("pothik");
            match self.reach {
                Reach::Anywhere => builder,
                Reach::PublicOnly => builder.no_proxy().dns_resolver(Arc::new(PublicResolver)),
            }
            .build()
            .map_err(cause_of)
        };
        self.client.get_or_init(build).as_ref().map_err(String::clone)
    }

    pub(crate) async fn call(
        &self,
        method: Method,
        url: &str,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Answer, String> {
        let request = fill(self.client()?.request(method, self.reach.check(url)?));
        let mut response = request.send().await.map_err(cause_of)?;
        let mut body = Vec::new();
        while body.len() < LARGEST_ANSWER_BYTES
            && let Some(chunk) = response.chunk().await.map_err(cause_of)?
        {
            body.extend_from_slice(&chunk);
        }
        Ok(Answer {
            status: response.status().as_u16(),
            headers: std::mem::take(response.headers_mut()),
            body,
        })
    }
}

/// Without the URL, which may hold a key or a phone number.
fn cause_of(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return "no answer in time".into();
    }
    let error = error.without_url();
    let causes =
        std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    // Only the text of these addresses is looked at. Nothing is resolved or called.
    #[test]
    fn a_private_address_is_refused_however_it_is_written() {
        for host in [
            "127.0.0.1",
            "2130706433",
            "0x7f.1",
            "0.0.0.0",
            "10.1.2.3",
            "172.16.0.1",
            "192.168.1.1",
            "169.254.0.7",
            "100.64.0.1",
            "[::1]",
            "[::ffff:10.0.0.1]",
            "[fd00::1]",
            "[fe80::1]",
            "[64:ff9b::a00:1]",
            "[2002:a00:1::]",
            "localhost",
            "a.LOCALHOST.",
        ] {
            let url = format!("https://{host}/hook");
            assert_eq!(Reach::PublicOnly.check(&url), Err(NOT_PUBLIC.into()), "{host}");
            assert!(Reach::Anywhere.check(&url).is_ok(), "{host}");
        }
        assert!(Reach::PublicOnly.check("https://hooks.example.com/x").is_ok());
        assert!(Reach::PublicOnly.check("https://203.0.113.9/x").is_ok());
        assert!(Reach::PublicOnly.check("http://hooks.example.com/x").is_err());
        assert!(Reach::Anywhere.check("file:///etc/passwd").is_err());
    }

    #[tokio::test]
    async fn a_name_that_resolves_to_this_machine_is_refused() {
        let resolved = PublicResolver.resolve("localhost".parse().unwrap()).await;
        assert_eq!(resolved.err().unwrap().to_string(), NOT_PUBLIC);
    }
}
