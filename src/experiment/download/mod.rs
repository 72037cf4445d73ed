//! Data from a URL, fetched once into a cache and known by its SHA-256.

mod proxy;

use std::env;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::time::Duration;

use dualgap_core::internal::atomic_file;
use dualgap_core::internal::error::{Error, Result, refuse};

use ureq::http::{Response, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Body, Proxy};

use crate::record::{digest_stream, slug};

const MOST_REDIRECTIONS: usize = 10;
const MOST_BYTES: u64 = 16 << 30;
/// How long a server may be silent. A slow one may take as long as it needs.
const PATIENCE: Duration = Duration::from_secs(30);

/// The last part of a URL's path.
pub(super) fn file_name(url: &str) -> &str {
    url.split(['?', '#'])
        .next()
        .unwrap_or(url)
        .rsplit('/')
        .next()
        .unwrap_or(url)
}

/// The cached file, which is downloaded first if it is missing or damaged.
pub(super) fn fetch(url: &str, sha256: &str) -> Result<PathBuf> {
    if !(url.starts_with("https://") || url.starts_with("http://")) {
        refuse!("a url starts with https:// or http://; for a local file use `path`");
    }
    let path = place_in_cache(url, sha256)?;
    if File::open(&path)
        .and_then(digest_stream)
        .is_ok_and(|found| found == sha256)
    {
        return Ok(path);
    }
    let failed =
        |cause: &dyn std::fmt::Display| Error::new(format_args!("cannot download {url}: {cause}"));
    let address: Uri = url.parse().map_err(|cause| failed(&cause))?;
    let mut body =
        open(address, &|name| env::var(name).ok(), PATIENCE).map_err(|cause| failed(&cause))?;
    let cache = cache_folder()?;
    let mut receive = || -> io::Result<(File, String)> {
        fs::create_dir_all(&cache)?;
        let mut draft = tempfile::tempfile_in(&cache)?;
        io::copy(&mut body, &mut draft)?;
        draft.rewind()?;
        let found = digest_stream(&draft)?;
        draft.rewind()?;
        Ok((draft, found))
    };
    let (mut draft, found) = receive().map_err(|cause| failed(&cause))?;
    if found != sha256 {
        refuse!("{url} has the SHA-256 {found}, not {sha256}; nothing was kept");
    }
    atomic_file::write_with(&path, |file| io::copy(&mut draft, file).map(drop))?;
    Ok(path)
}

pub(super) fn place_in_cache(url: &str, sha256: &str) -> Result<PathBuf> {
    let name = file_name(url).split('.').map(slug).collect::<Vec<_>>();
    Ok(cache_folder()?
        .join(sha256)
        .join(name[name.len().saturating_sub(3)..].join(".")))
}

/// Redirections are followed here, since each address has its own proxy.
fn open(
    mut url: Uri,
    variables: proxy::Variables,
    patience: Duration,
) -> Result<impl Read + use<>> {
    for _ in 0..MOST_REDIRECTIONS {
        let response = get(&url, proxy::proxy_for(&url, variables)?, patience)?;
        if !response.status().is_redirection() {
            return Ok(response
                .into_body()
                .into_with_config()
                .limit(MOST_BYTES)
                .reader());
        }
        let Some(Ok(location)) = response
            .headers()
            .get("location")
            .map(|value| value.to_str())
        else {
            refuse!(
                "the server answers {}, and gives no other address",
                response.status()
            );
        };
        url = resolved(&url, location).parse().map_err(Error::new)?;
    }
    refuse!("it is redirected more than {MOST_REDIRECTIONS} times")
}

/// The address that `location` stands for on the page `base`.
fn resolved(base: &Uri, location: &str) -> String {
    let scheme = base.scheme_str().unwrap_or_default();
    let authority = base.authority().map_or("", |authority| authority.as_str());
    let has_scheme = location
        .split(['/', '?'])
        .next()
        .is_some_and(|first| first.ends_with(':'));
    match location.as_bytes() {
        _ if has_scheme => location.into(),
        [b'/', b'/', ..] => format!("{scheme}:{location}"),
        [b'/', ..] => format!("{scheme}://{authority}{location}"),
        [b'?', ..] => format!("{scheme}://{authority}{}{location}", base.path()),
        _ => {
            let folder = base
                .path()
                .rsplit_once('/')
                .map_or("", |(folder, _)| folder);
            format!("{scheme}://{authority}{folder}/{location}")
        }
    }
}

fn get(url: &Uri, proxy: Option<Proxy>, patience: Duration) -> Result<Response<Body>> {
    // The system's authorities, or those of SSL_CERT_FILE and SSL_CERT_DIR where they are set.
    let trusted = rustls_native_certs::load_native_certs();
    let roots = RootCerts::from(
        trusted
            .certs
            .iter()
            .map(|root| Certificate::from_der(root).to_owned()),
    );
    // The only failure is that there is a provider already.
    #[allow(
        deprecated,
        reason = "it lacks post-quantum key exchange, and these are public files of a known digest"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let settings =
        ureq::Agent::config_builder().tls_config(TlsConfig::builder().root_certs(roots).build());
    let settings = settings.proxy(proxy).max_redirects(0);
    let settings = settings
        .timeout_resolve(Some(patience))
        .timeout_connect(Some(patience))
        .timeout_per_read(Some(patience));
    match settings.build().new_agent().get(url).call() {
        Ok(response) => Ok(response),
        Err(cause) if cause.to_string().contains("UnknownIssuer") => {
            let unread: String = trusted
                .errors
                .iter()
                .take(1)
                .map(|error| format!(" ({error})"))
                .collect();
            refuse!(
                "the server's certificate is from no trusted authority; SSL_CERT_FILE can name a file of them{unread}"
            )
        }
        Err(cause) => Err(Error::new(cause)),
    }
}

fn cache_folder() -> Result<PathBuf> {
    let set = |name: &str| {
        env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let usual = || {
        Some(
            set("XDG_CACHE_HOME")
                .or_else(|| set("LOCALAPPDATA").filter(|_| cfg!(windows)))
                .or_else(|| Some(set("HOME")?.join(".cache")))?
                .join("dualgap"),
        )
    };
    let folder = set("DUALGAP_CACHE")
        .or_else(usual)
        .ok_or_else(|| Error::new("set DUALGAP_CACHE to a folder for downloads"))?;
    std::path::absolute(folder).map_err(Error::new)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_server_that_falls_silent_is_given_up() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url: Uri = format!("http://{}/", listener.local_addr().unwrap())
            .parse()
            .unwrap();
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream)
                .lines()
                .map_while(io::Result::ok)
                .find(String::is_empty);
            stream
                .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf")
                .unwrap();
            io::copy(&mut stream, &mut io::sink())
        });
        let body = open(url, &|_| None, Duration::from_secs(1))
            .and_then(|body| io::read_to_string(body).map_err(Error::new));
        assert!(
            body.as_ref()
                .is_err_and(|cause| cause.to_string().contains("timeout")),
            "{body:?}"
        );
    }
}
