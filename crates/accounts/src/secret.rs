use std::fmt;

use aws_lc_rs::hmac;

const SHORTEST_SECRET_BYTES: usize = 32;

/// The key that signs an installation's own tokens. There is no default.
#[derive(Clone)]
pub struct Secret(String);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the secret has {0} characters and needs at least {SHORTEST_SECRET_BYTES} random ones")]
pub struct WeakSecret(usize);

impl Secret {
    pub fn random() -> Self {
        Self(random_hex::<32>())
    }

    /// Editors add line ends, so space around the text is no part of the secret.
    pub fn from_text(text: &str) -> Result<Self, WeakSecret> {
        let text = text.trim();
        if text.len() < SHORTEST_SECRET_BYTES {
            return Err(WeakSecret(text.len()));
        }
        Ok(Self(text.to_owned()))
    }

    /// A key for one use, which so need not be stored. It tells nothing of the secret or of any other key.
    pub fn derive(&self, purpose: &str, subject: &str) -> [u8; 32] {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.0.as_bytes());
        let tag = hmac::sign(&key, format!("{purpose}\0{subject}").as_bytes());
        tag.as_ref().try_into().expect("SHA-256 gives 32 bytes")
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(..)")
    }
}

pub fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the operating system supplies random bytes");
    hex::encode(bytes)
}
