//! Which proxy an address is reached through, by the environment's variables as curl reads them.

use std::net::IpAddr;

use dualgap_core::internal::error::{Error, Result};
use ureq::Proxy;
use ureq::http::Uri;

/// Gives the value of a variable of the environment.
pub(super) type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// That of the URL's own scheme, or else `all_proxy`, unless `no_proxy` has its host.
pub(super) fn proxy_for(url: &Uri, variables: Variables) -> Result<Option<Proxy>> {
    let lookup = |name: &str| {
        [name.to_owned(), name.to_uppercase()]
            .into_iter()
            .find_map(|name| {
                let value = variables(&name).filter(|value| !value.is_empty())?;
                Some((name, value))
            })
    };
    let host = url.host().unwrap_or_default();
    if lookup("no_proxy").is_some_and(|(_, list)| is_exempt(host, &list)) {
        return Ok(None);
    }
    let own = format!("{}_proxy", url.scheme_str().unwrap_or_default());
    let Some((name, value)) = lookup(&own).or_else(|| lookup("all_proxy")) else {
        return Ok(None);
    };
    // The value may hold a password, so it is not quoted.
    let expected = "expected [SCHEME://][USER:PASSWORD@]HOST[:PORT], with the scheme http, https, socks4, socks4a, socks5 or socks5h";
    Proxy::new(&value)
        .map(Some)
        .map_err(|_| Error::new(expected).at(name))
}

/// `list` is `*`, or has domains, addresses and networks between commas or spaces.
fn is_exempt(host: &str, list: &str) -> bool {
    let mut entries = list
        .split([',', ' ', '\t'])
        .filter(|entry| !entry.is_empty());
    match host.trim_matches(['[', ']']).parse() {
        _ if list == "*" => true,
        Ok(address) => entries.any(|network| is_in_network(address, network)),
        Err(_) => entries.any(|domain| is_in_domain(host, domain)),
    }
}

/// A domain stands for itself and all names under it, with or without a dot at either end.
fn is_in_domain(host: &str, domain: &str) -> bool {
    let dotted = |name: &str| format!(".{}", name.trim_matches('.').to_ascii_lowercase());
    dotted(host).ends_with(&dotted(domain))
}

/// `network` is an address, perhaps with the number of its leading bits that count, as in `10.0.0.0/8`.
fn is_in_network(address: IpAddr, network: &str) -> bool {
    let (base, bits) = match network.split_once('/') {
        Some((base, bits)) => (base, Some(bits)),
        None => (network, None),
    };
    let (alike, width) = match (address, base.parse()) {
        (IpAddr::V4(a), Ok(IpAddr::V4(b))) => ((a.to_bits() ^ b.to_bits()).leading_zeros(), 32),
        (IpAddr::V6(a), Ok(IpAddr::V6(b))) => ((a.to_bits() ^ b.to_bits()).leading_zeros(), 128),
        _ => return false,
    };
    bits.map_or(Ok(width), str::parse)
        .is_ok_and(|bits| alike >= bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_has_domains_addresses_and_networks() {
        for (host, list, expected) in [
            ("data.example", "*", true),
            ("data.example", "other,*", false),
            ("data.example", "example", true),
            ("example", ".example", true),
            ("DATA.example.", "other, data.EXAMPLE", true),
            ("data.example", "other\texample.", true),
            ("data.example", "ta.example", false),
            ("data.example", "*.example", false),
            ("data.example", ",.", false),
            ("127.0.0.1", "127.0.0.1", true),
            ("127.0.0.1", "0.0.1,127.0.0.10", false),
            ("127.0.0.200", "127.0.0.128/25", true),
            ("127.0.0.100", "127.0.0.128/25", false),
            ("127.0.0.1", "127.0.0.1/33", false),
            ("[::1]", "localhost,0:0::1", true),
            ("[::1]", "::/127", true),
            ("[::2]", "::/127", false),
        ] {
            assert_eq!(is_exempt(host, list), expected, "{host} in {list}");
        }
    }
}
