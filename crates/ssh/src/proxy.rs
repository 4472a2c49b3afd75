//! A tunnel through an HTTP proxy, which the OpenSSH client cannot make itself.

use std::io;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use crate::{Host, HttpProxy};

const PATIENCE: Duration = Duration::from_secs(30);
const LONGEST_LINE: u64 = 1 << 16;

/// Returns a port of this machine that leads to the host, for one connection.
pub async fn tunnel(proxy: &HttpProxy, host: &Host) -> io::Result<u16> {
    let mut far = timeout(PATIENCE, connect(proxy, host)).await??;
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let port = listener.local_addr()?.port();
    // The client reports a tunnel that breaks.
    tokio::spawn(async move {
        let (mut near, _) = timeout(PATIENCE, listener.accept()).await??;
        drop(listener);
        tokio::io::copy_bidirectional(&mut near, &mut far).await
    });
    Ok(port)
}

async fn connect(proxy: &HttpProxy, Host { name, port, .. }: &Host) -> io::Result<BufReader<TcpStream>> {
    let place = if name.contains(':') { format!("[{name}]:{port}") } else { format!("{name}:{port}") };
    let mut request = format!("CONNECT {place} HTTP/1.1\r\nHost: {place}\r\n");
    if let Some((user, password)) = &proxy.login {
        request += &format!("Proxy-Authorization: Basic {}\r\n", BASE64_STANDARD.encode(format!("{user}:{password}")));
    }
    let mut stream = BufReader::new(TcpStream::connect((&*proxy.host, proxy.port)).await?);
    stream.write_all(format!("{request}\r\n").as_bytes()).await?;
    let status = read_line(&mut stream).await?;
    if status.split(' ').nth(1) != Some("200") {
        return Err(io::Error::other(format!("it answered {status:?}")));
    }
    while !read_line(&mut stream).await?.is_empty() {}
    Ok(stream)
}

async fn read_line(stream: &mut BufReader<TcpStream>) -> io::Result<String> {
    let mut line = String::new();
    stream.take(LONGEST_LINE).read_line(&mut line).await?;
    Ok(line.trim_end().to_owned())
}
