//! Data from a URL, against a server on loopback.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustls::pki_types::PrivateKeyDer;

use crate::common::in_repository;
use crate::lab::{Lab, TWO_POINTS};

/// By sha256sum.
const SHA256: &str = "de073f5ff20a57a44fcf541fff4083c0cb3627704cce7348d25c345a15dafb2a";

/// A lab whose data comes from a server that gives this status and body, and the count of requests to it.
fn served(status: &'static str, body: &'static str) -> (Lab, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!(
        "http://{}/sets/two.svm?version=1",
        listener.local_addr().unwrap()
    );
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&requests);
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map_while(Result::ok) {
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .find(String::is_empty);
            counter.fetch_add(1, Ordering::SeqCst);
            write!(
                stream,
                "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
                TWO_POINTS.len()
            )
            .unwrap();
        }
    });
    (
        Lab::with(&format!(
            "solvers = \"smo\"\n[[data]]\nurl = \"{url}\"\nsha256 = \"{SHA256}\"\n[report]\ndetails = 0"
        )),
        requests,
    )
}

#[test]
fn a_file_is_downloaded_once_and_again_if_the_cache_is_damaged() {
    let (lab, requests) = served("200 OK", TWO_POINTS);
    assert_eq!([lab.run(), lab.run()], [(1, 0), (0, 1)]);
    assert_eq!(requests.load(Ordering::SeqCst), 1);
    assert_eq!(lab.jobs("out")[0]["metrics"]["rows"], 2.0);
    lab.edit(&format!("cache/{SHA256}/two.svm"), "3", "4");
    assert_eq!(lab.run(), (0, 1));
    assert_eq!(requests.load(Ordering::SeqCst), 2);
}

#[test]
fn wrong_cut_off_or_absent_content_is_refused_and_not_kept() {
    for (status, body, cause) in [
        ("200 OK", "-1 1:1\n+1 1:4\n", SHA256),
        ("200 OK", "-1", "cannot download"),
        ("404 Not Found", TWO_POINTS, "404"),
    ] {
        let (lab, _) = served(status, body);
        lab.refuses("run lab.toml", &["line 3", cause]);
        assert_eq!(lab.files("cache"), [""; 0]);
    }
}

/// Hands each connection to a new port on loopback to `serve`.
fn listen(serve: impl Fn(TcpStream) -> io::Result<()> + Send + 'static) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        listener
            .incoming()
            .map_while(Result::ok)
            .for_each(|stream| drop(serve(stream)))
    });
    address
}

/// A server with a certificate for 127.0.0.1, from an authority that was made for these tests, and a lab that uses it.
#[allow(deprecated, reason = "as in the program")]
fn served_over_tls() -> (Lab, SocketAddr) {
    let read =
        |name: &str| std::fs::read(in_repository(&format!("tests/fixtures/tls/{name}"))).unwrap();
    let _ = rustls::crypto::ring::default_provider().install_default();
    let key = PrivateKeyDer::try_from(read("loopback-key.der")).unwrap();
    let settings = rustls::ServerConfig::builder()
        .with_no_client_auth()
        .with_single_cert(vec![read("loopback.der").into()], key);
    let settings = Arc::new(settings.unwrap());
    let address = listen(move |stream| {
        let mut stream = rustls::StreamOwned::new(
            rustls::ServerConnection::new(settings.clone()).unwrap(),
            stream,
        );
        BufReader::new(&mut stream)
            .lines()
            .map_while(Result::ok)
            .find(String::is_empty);
        write!(
            stream,
            "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{TWO_POINTS}",
            TWO_POINTS.len()
        )
    });
    (
        Lab::with(&format!(
            "solvers = 'smo'\ndata = {{ url = 'https://{address}/two.svm', sha256 = '{SHA256}' }}"
        )),
        address,
    )
}

fn fetch(lab: &Lab, variables: &[(&str, &str)]) -> (Option<i32>, String) {
    let _ = std::fs::remove_dir_all(lab.path("cache"));
    let output = lab
        .command("run lab.toml --dry-run")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    (
        output.status.code(),
        String::from_utf8_lossy(&output.stderr).into(),
    )
}

#[test]
fn https_needs_a_trusted_authority() {
    let (lab, _) = served_over_tls();
    let (status, message) = fetch(&lab, &[]);
    assert!(
        status == Some(2) && message.contains("SSL_CERT_FILE"),
        "{message}"
    );
    assert_eq!(
        fetch(
            &lab,
            &[(
                "SSL_CERT_FILE",
                &in_repository("tests/fixtures/tls/authority.pem")
            )]
        ),
        (Some(0), String::new())
    );
}

#[test]
fn the_proxy_is_that_of_the_urls_scheme() {
    let ((lab, server), tunnels) = (served_over_tls(), Arc::new(AtomicUsize::new(0)));
    let counter = Arc::clone(&tunnels);
    let proxy = listen(move |mut client| {
        BufReader::new(&client)
            .lines()
            .map_while(Result::ok)
            .find(String::is_empty);
        counter.fetch_add(1, Ordering::SeqCst);
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        let mut server = TcpStream::connect(server)?;
        let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
        std::thread::spawn(move || io::copy(&mut from, &mut to));
        io::copy(&mut server, &mut client).map(drop)
    });
    let (proxy, authority) = (
        format!("http://{proxy}"),
        in_repository("tests/fixtures/tls/authority.pem"),
    );
    for (variable, exempt, count) in [
        ("https_proxy", "", 1),
        ("ALL_PROXY", "", 1),
        ("http_proxy", "", 0),
        ("HTTPS_PROXY", "127.0.0.1", 0),
    ] {
        let (status, message) = fetch(
            &lab,
            &[
                ("SSL_CERT_FILE", &authority),
                (variable, &proxy),
                ("no_proxy", exempt),
            ],
        );
        assert_eq!(
            (status, tunnels.swap(0, Ordering::SeqCst)),
            (Some(0), count),
            "{variable}: {message}"
        );
    }
}

/// A SOCKS 5 proxy without passwords, which joins every client to `server`, and its count of them.
fn socks_proxy(server: SocketAddr) -> (SocketAddr, Arc<AtomicUsize>) {
    let tunnels = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&tunnels);
    let proxy = listen(move |mut client| {
        let mut greeting = [0; 2];
        client.read_exact(&mut greeting)?;
        client.read_exact(&mut vec![0; greeting[1].into()])?;
        client.write_all(&[5, 0])?;
        let mut request = [0; 5];
        client.read_exact(&mut request)?;
        let rest_of_address = if request[3] == 3 {
            request[4].into()
        } else {
            3
        };
        client.read_exact(&mut vec![0; rest_of_address + 2])?;
        counter.fetch_add(1, Ordering::SeqCst);
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
        let mut server = TcpStream::connect(server)?;
        let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
        std::thread::spawn(move || io::copy(&mut from, &mut to));
        io::copy(&mut server, &mut client).map(drop)
    });
    (proxy, tunnels)
}

#[test]
fn a_socks_proxy_is_used_unless_no_proxy_has_the_host() {
    let (lab, server) = served_over_tls();
    let (proxy, tunnels) = socks_proxy(server);
    let authority = in_repository("tests/fixtures/tls/authority.pem");
    for (scheme, exempt, count) in [
        ("socks5", "", 1),
        ("socks5h", "0.0.1", 1),
        ("socks5", "other, 127.0.0.0/8", 0),
    ] {
        let proxy = format!("{scheme}://{proxy}");
        let variables = [
            ("SSL_CERT_FILE", &*authority),
            ("all_proxy", &proxy),
            ("no_proxy", exempt),
        ];
        assert_eq!(fetch(&lab, &variables), (Some(0), String::new()));
        assert_eq!(
            tunnels.swap(0, Ordering::SeqCst),
            count,
            "{proxy} but for {exempt}"
        );
    }
    let (status, message) = fetch(
        &lab,
        &[("all_proxy", &format!("gopher://me:secret@{proxy}"))],
    );
    assert!(
        status == Some(2) && message.contains("all_proxy") && !message.contains("secret"),
        "{message}"
    );
}

#[test]
fn each_address_of_a_redirection_has_its_own_proxy() {
    let (lab, server) = served_over_tls();
    let (proxy, tunnels) = socks_proxy(server);
    let front = listen(move |mut stream| {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let location = match request[0].split(' ').nth(1) {
            Some("/two.svm") => "/old/a".into(),
            Some("/old/a") => "b".into(),
            Some("/old/b") => format!("https://{server}/two.svm"),
            _ => "/circle".into(),
        };
        write!(
            stream,
            "HTTP/1.1 302 Found\r\nLocation: {location}\r\nContent-Length: 0\r\n\r\n"
        )
    });
    lab.edit(
        "lab.toml",
        &format!("https://{server}"),
        &format!("http://{front}"),
    );
    let authority = in_repository("tests/fixtures/tls/authority.pem");
    let variables = [
        ("SSL_CERT_FILE", &*authority),
        ("https_proxy", &format!("socks5://{proxy}")),
    ];
    assert_eq!(fetch(&lab, &variables), (Some(0), String::new()));
    assert_eq!(tunnels.load(Ordering::SeqCst), 1);
    lab.edit("lab.toml", "two.svm", "circle");
    assert!(fetch(&lab, &[]).1.contains("redirected more than"));
}
