//! Where a request comes from, for limits on those who have no token.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::HeaderMap;
use axum::http::request::Parts;
use ipnet::{IpNet, Ipv6Net};

use super::{ApiError, ApiResult};
use crate::app::App;

/// One subscriber gets at least this much of IPv6.
const SUBSCRIBER_PREFIX_BITS: u8 = 64;

/// The other end of the connection.
#[derive(Clone, Copy)]
pub(super) struct Peer(pub(super) IpAddr);

/// An IPv4 address, or an IPv6 subscriber's network.
pub(crate) struct ClientAddress(pub(crate) String);

impl FromRequestParts<Arc<App>> for ClientAddress {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> ApiResult<Self> {
        let Peer(peer) = *parts.extensions.get().ok_or_else(ApiError::internal)?;
        Ok(Self(client_of(peer, &parts.headers, &app.config.http.trusted_proxies)))
    }
}

/// Each proxy appends whom it heard from, so the list is believed from its end for as long as trusted proxies wrote it.
fn client_of(peer: IpAddr, headers: &HeaderMap, proxies: &[IpNet]) -> String {
    let lines = headers.get_all("x-forwarded-for").into_iter();
    let mut hops = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b',')).rev();
    let mut client = peer.to_canonical();
    while proxies.iter().any(|proxy| proxy.contains(&client))
        && let Some(before) = hops.next().and_then(read_hop)
    {
        client = before.to_canonical();
    }
    match client {
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(address) => {
            Ipv6Net::new_assert(address, SUBSCRIBER_PREFIX_BITS).trunc().to_string()
        }
    }
}

/// Some proxies add the port.
fn read_hop(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    hop.parse().or_else(|_| hop.parse().map(|with_port: SocketAddr| with_port.ip())).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    // Only the text of these addresses is looked at.
    #[test]
    fn only_what_trusted_proxies_wrote_is_believed() {
        let proxies = ["10.0.0.0/8".parse().unwrap()];
        for (peer, lines, client) in [
            ("203.0.113.9", &["198.51.100.1"][..], "203.0.113.9"),
            ("10.0.0.1", &[], "10.0.0.1"),
            ("10.0.0.1", &["198.51.100.1, 203.0.113.9"], "203.0.113.9"),
            ("::ffff:10.0.0.1", &["198.51.100.1", "203.0.113.9:4711, 10.0.0.2"], "203.0.113.9"),
            ("10.0.0.1", &["198.51.100.1, unknown"], "10.0.0.1"),
            ("10.0.0.1", &["[2001:db8:1:2:3::4]:4711"], "2001:db8:1:2::/64"),
        ] {
            let mut headers = HeaderMap::new();
            for line in lines {
                headers.append("x-forwarded-for", line.parse().unwrap());
            }
            assert_eq!(client_of(peer.parse().unwrap(), &headers, &proxies), client, "{lines:?}");
        }
    }
}
