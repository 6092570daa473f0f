//! From a URL to the properties that reach the brokers.

use percent_encoding::percent_decode_str;
use rdkafka::ClientConfig;

const FORM: &str =
    "write it as kafka://[USER:PASSWORD@]HOST:PORT[,HOST:PORT...], or with kafkas:// for TLS";

pub(super) fn connection(url: &str) -> Result<ClientConfig, String> {
    let (scheme, rest) = url.trim().split_once("://").unwrap_or(("kafka", url.trim()));
    let (sign_in, hosts) = rest.rsplit_once('@').map_or((None, rest), |(a, b)| (Some(a), b));
    let hosts: Vec<_> = hosts.trim_end_matches('/').split(',').map(str::trim).collect();
    let is_address = |address: &&str| {
        let parts = address.rsplit_once(':');
        parts.is_some_and(|(host, port)| !host.is_empty() && port.parse::<u16>().is_ok())
    };
    let protocol = match (scheme.to_lowercase().as_str(), sign_in) {
        _ if !hosts.iter().all(is_address) => return Err(FORM.into()),
        ("kafka", None) => "plaintext",
        ("kafka", Some(_)) => "sasl_plaintext",
        ("kafkas", None) => "ssl",
        ("kafkas", Some(_)) => "sasl_ssl",
        _ => return Err(FORM.into()),
    };
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", hosts.join(",")).set("security.protocol", protocol);
    if let Some(sign_in) = sign_in {
        let (user, password) = sign_in.split_once(':').ok_or(FORM)?;
        let [user, password] =
            [user, password].map(|text| percent_decode_str(text).decode_utf8_lossy());
        config.set("sasl.mechanism", "PLAIN");
        config.set("sasl.username", user).set("sasl.password", password);
    }
    Ok(config)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_names_brokers_and_a_way_to_sign_in() {
        let read = |url| {
            let config = connection(url).unwrap();
            ["bootstrap.servers", "security.protocol", "sasl.password"]
                .map(|key| config.get(key).unwrap_or_default().to_owned())
        };
        assert_eq!(read("kafka://a:1, b:2/"), ["a:1,b:2", "plaintext", ""]);
        assert_eq!(read("[::1]:9092"), ["[::1]:9092", "plaintext", ""]);
        assert_eq!(read("kafkas://me:p%2Fw@d@a:1"), ["a:1", "sasl_ssl", "p/w@d"]);
        for wrong in ["kafka://a", "redis://a:1", "kafka://me:secret", "kafka://me@a:1", ""] {
            assert_eq!(connection(wrong).err().as_deref(), Some(FORM), "{wrong}");
        }
    }
}
