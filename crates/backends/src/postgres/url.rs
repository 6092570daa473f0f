//! A connection URL as libpq reads it, with a few parameters of Pothik's own.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};

use super::describe;
use super::tls::Verify;

const DEFAULT_PORT: u16 = 5432;
const KEEPALIVE_AFTER: Duration = Duration::from_secs(15);
/// With `_city_` and the longest city id, this fills PostgreSQL's 63 bytes for a name.
const LONGEST_PREFIX: usize = 25;

/// It prints without its password.
#[derive(Clone)]
pub struct PostgresUrl {
    pub(super) config: Config,
    pub(super) verify: Verify,
    /// Without it, the system's authorities.
    pub(super) root_certificates: Option<PathBuf>,
    pub(super) schema_prefix: String,
    pub(super) pool_size: usize,
    pub(super) timeout: Duration,
}

impl PostgresUrl {
    pub fn with_schema_prefix(self, prefix: &str) -> Result<Self, String> {
        Ok(Self { schema_prefix: schema_prefix(Some(prefix.to_owned()))?, ..self })
    }
}

impl FromStr for PostgresUrl {
    /// It never quotes the URL.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        check_outline(text)?;
        let (address, query) = text.split_once('?').unwrap_or((text, ""));
        let mut pairs: Vec<&str> = query.split('&').filter(|pair| !pair.is_empty()).collect();
        let mut take = |key: &str| {
            let taken = pairs
                .extract_if(.., |pair| pair.split_once('=').is_some_and(|(own, _)| own == key));
            let value = taken.last()?.split_once('=')?.1;
            Some(percent_decode_str(value).decode_utf8_lossy().into_owned())
        };
        let (mode, roots) = (take("sslmode"), take("sslrootcert"));
        let (mode, verify) = tls_of(mode.as_deref(), roots.as_deref())?;
        let schema_prefix = schema_prefix(take("schema_prefix"))?;
        let pool_size = whole_number("pool_size", take("pool_size"), 8)?.into();
        let timeout = Duration::from_secs(whole_number("timeout_s", take("timeout_s"), 5)?.into());

        let rest = format!("{address}?{}", pairs.join("&"));
        let mut config: Config = rest.parse().map_err(|error| describe(&error))?;
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            return Err("it names no host".into());
        }
        // Of several hosts, only the primary will do.
        config.ssl_mode(mode).target_session_attrs(TargetSessionAttrs::ReadWrite);
        if config.get_application_name().is_none() {
            config.application_name("pothik");
        }
        if config.get_keepalives_idle() == Config::new().get_keepalives_idle() {
            config.keepalives_idle(KEEPALIVE_AFTER);
        }
        if config.get_connect_timeout().is_none() {
            // So that a silent host leaves time for the next.
            let hosts = config.get_hosts().len().max(1) as u32;
            config.connect_timeout(timeout / hosts);
        }
        let root_certificates = roots.filter(|roots| roots != "system").map(PathBuf::from);
        Ok(Self { config, verify, root_certificates, schema_prefix, pool_size, timeout })
    }
}

fn check_outline(text: &str) -> Result<(), String> {
    let rest = text.strip_prefix("postgres://").or_else(|| text.strip_prefix("postgresql://"));
    let rest = rest.ok_or("give a URL that starts with postgres://")?;
    // Or a part of the password would be read as the host, and shown as such.
    if rest.rsplit_once('@').is_some_and(|(credentials, _)| credentials.contains(['@', '/', '?'])) {
        return Err(
            "in a user name, password or parameter, write @ as %40, / as %2F and ? as %3F".into()
        );
    }
    Ok(())
}

fn tls_of(mode: Option<&str>, roots: Option<&str>) -> Result<(SslMode, Verify), String> {
    Ok(match (mode, roots) {
        (Some("disable"), _) => (SslMode::Disable, Verify::Nothing),
        (None | Some("prefer" | "allow"), None) => (SslMode::Prefer, Verify::Nothing),
        (Some("require"), None) => (SslMode::Require, Verify::Nothing),
        (Some("verify-full"), _) | (None, Some(_)) => (SslMode::Require, Verify::AuthorityAndName),
        // Anyone can get a certificate for some name from a public authority.
        (Some("prefer" | "allow" | "require" | "verify-ca"), None | Some("system")) => {
            return Err(
                "name the authority's file in sslrootcert, or use sslmode=verify-full".into()
            );
        }
        (Some("prefer" | "allow" | "require" | "verify-ca"), Some(_)) => {
            (SslMode::Require, Verify::Authority)
        }
        (Some(_), _) => {
            return Err("sslmode: use disable, prefer, require, verify-ca or verify-full".into());
        }
    })
}

fn schema_prefix(given: Option<String>) -> Result<String, String> {
    let prefix = given.unwrap_or_else(|| "pothik".into());
    let is_plain = (1..=LONGEST_PREFIX).contains(&prefix.len())
        && prefix.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    is_plain.then_some(prefix).ok_or_else(|| {
        format!("schema_prefix: use 1 to {LONGEST_PREFIX} lower-case letters, digits or `_`")
    })
}

fn whole_number(key: &str, given: Option<String>, default: u16) -> Result<u16, String> {
    let number = given.map_or(Some(default), |text| text.parse().ok());
    let number = number.filter(|number| (1..=1000).contains(number));
    number.ok_or_else(|| format!("{key}: give a whole number from 1 to 1000"))
}

impl fmt::Display for PostgresUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ports = self.config.get_ports();
        let hosts = self.config.get_hosts().iter().enumerate().map(|(index, host)| {
            let port = ports.get(index).or(ports.first()).unwrap_or(&DEFAULT_PORT);
            match host {
                Host::Tcp(name) => format!("{name}:{port}"),
                #[cfg(unix)]
                Host::Unix(folder) => format!("{}:{port}", folder.display()),
            }
        });
        let hosts = hosts.collect::<Vec<_>>().join(",");
        let user = self.config.get_user().map(|user| format!("{user}@")).unwrap_or_default();
        write!(
            formatter,
            "postgres://{user}{hosts}/{}",
            self.config.get_dbname().unwrap_or_default()
        )
    }
}

impl fmt::Debug for PostgresUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn own_parameters_are_taken_out_and_the_rest_passed_on() {
        let text = " postgresql://ann:s%40cret@a,b:6432/rides?pool_size=3&application_name=x&sslrootcert=/my%20ca.pem\n";
        let url: PostgresUrl = text.parse().unwrap();
        assert_eq!(format!("{url:?}"), "postgres://ann@a:5432,b:6432/rides");
        assert_eq!(url.config.get_password(), Some(&b"s@cret"[..]));
        assert_eq!((url.pool_size, url.config.get_application_name()), (3, Some("x")));
        assert_eq!(
            (url.verify, url.root_certificates),
            (Verify::AuthorityAndName, Some("/my ca.pem".into()))
        );
    }

    #[test]
    fn a_mistake_is_named_and_the_password_is_not() {
        for (text, mend) in [
            ("mysql://u:hunter2@h/d", "give a URL"),
            ("host=h password=hunter2", "give a URL"),
            ("postgres://u:x@hunter2@h/d", "%40"),
            ("postgres://u:x?hunter2=@h/d", "%3F"),
            ("postgres://u:hunter2/d", "port"),
            ("postgres://u:hunter2@/d", "no host"),
            ("postgres://u:hunter2@h/d?sslmode=yes", "sslmode: use"),
            ("postgres://u:hunter2@h/d?sslmode=verify-ca", "sslrootcert"),
            ("postgres://u:hunter2@h/d?pool_size=0", "pool_size"),
            ("postgres://u:hunter2@h/d?schema_prefix=a%22b", "schema_prefix"),
            ("postgres://u:hunter2@h/d?poolsize=2", "poolsize"),
        ] {
            let problem = text.parse::<PostgresUrl>().unwrap_err();
            assert!(problem.contains(mend) && !problem.contains("hunter2"), "{text}: {problem}");
        }
    }
}
