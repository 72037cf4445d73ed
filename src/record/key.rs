//! The name of a result: a digest of everything that affects it.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

const LENGTH: usize = 32;

/// 128 bits of SHA-256 in hexadecimal. Nothing else parses as a key, so a key is safe as a file's name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Key(String);

impl Key {
    /// The key of this content, whatever the order of its objects' fields.
    pub fn of(content: &Value) -> Self {
        let mut sorted = content.clone();
        sorted.sort_all_objects();
        Self(digest(sorted.to_string().as_bytes())[..LENGTH].into())
    }
}

impl TryFrom<String> for Key {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let well_formed = text.len() == LENGTH
            && text
                .bytes()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        if well_formed {
            Ok(Self(text))
        } else {
            Err("a key is 32 hexadecimal digits")
        }
    }
}

impl Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// SHA-256 in hexadecimal.
pub(crate) fn digest(bytes: &[u8]) -> String {
    hexadecimal(Sha256::digest(bytes).as_slice())
}

/// SHA-256 of a stream, in hexadecimal.
pub(crate) fn digest_stream(mut stream: impl std::io::Read) -> std::io::Result<String> {
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    loop {
        match stream.read(&mut buffer)? {
            0 => return Ok(hexadecimal(hasher.finalize().as_slice())),
            filled => hasher.update(&buffer[..filled]),
        }
    }
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn digests_are_those_of_fips_180() {
        let abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        assert_eq!(digest(b"abc"), abc);
        assert_eq!(digest_stream(&b"abc"[..]).unwrap(), abc);
    }

    #[test]
    fn a_key_follows_content_and_not_the_order_of_fields() {
        let key = Key::of(&json!({"a": 1, "b": {"c": 2, "d": 3}}));
        assert_eq!(key, Key::of(&json!({"b": {"d": 3, "c": 2}, "a": 1})));
        assert_ne!(key, Key::of(&json!({"a": 1, "b": {"c": 3, "d": 2}})));
    }

    #[test]
    fn a_path_is_not_a_key() {
        assert!(Key::try_from("../../../../../../../../../abcde".to_owned()).is_err());
    }
}
