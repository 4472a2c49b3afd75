//! Copying to the other machine, by speaking to its `scp` as the peers do.

use std::io;
use std::path::Path;
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use walkdir::WalkDir;

use crate::Connection;

pub enum Source<'a> {
    Content(&'a [u8]),
    /// Content that only its owner may read, and run.
    Script(&'a [u8]),
    File(&'a Path),
    /// The folder itself goes into the destination.
    Folder(&'a Path),
    /// What the folder holds goes into the destination.
    FolderContent(&'a Path),
}

impl Connection {
    /// The destination of a file is its whole path. Its folder must exist.
    pub async fn upload(&self, source: Source<'_>, destination: &str) -> Result<(), String> {
        let destination = if self.is_windows { destination.replace('\\', "/") } else { destination.to_owned() };
        let (folder, name) = split(&destination);
        let line = match source {
            Source::Folder(_) => format!("scp -r -t {}", self.quote(&destination)?),
            Source::FolderContent(_) => format!("scp -r -d -t {}", self.quote(&destination)?),
            _ => format!("scp -d -t {}", self.quote(folder)?),
        };
        let mut command = self.command(&line, false);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = child.map_err(|error| format!("cannot run ssh: {error}"))?;
        let (input, answers) = child.stdin.take().zip(child.stdout.take()).expect("they are piped");
        let sending = Sink { input, answers: BufReader::new(answers) }.send(source, name);
        match tokio::join!(sending, child.wait_with_output()) {
            (Ok(()), Ok(output)) if output.status.success() => Ok(()),
            (Err(error), _) if !matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe) => {
                Err(error.to_string())
            }
            (_, Err(error)) => Err(error.to_string()),
            (_, Ok(output)) => {
                let complaint = String::from_utf8_lossy(&output.stderr);
                Err(format!("`scp` on the other machine ended with {}\n{complaint}", output.status).trim_end().into())
            }
        }
    }
}

/// The folder and the name. As for the peers, `a/b/` is the file `b` in the folder `a/b`.
fn split(path: &str) -> (&str, &str) {
    let folder = path.rfind('/').map_or(".", |slash| &path[..=slash]);
    (folder, path.trim_end_matches('/').rsplit('/').next().unwrap_or_default())
}

struct Sink {
    input: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Sink {
    async fn send(mut self, source: Source<'_>, name: &str) -> io::Result<()> {
        self.acknowledged().await?;
        match source {
            Source::Content(bytes) => self.content("0644", name, bytes.len() as u64, bytes).await,
            Source::Script(bytes) => self.content("0700", name, bytes.len() as u64, bytes).await,
            Source::File(path) => self.file(path, name).await,
            Source::Folder(path) => self.tree(path, 0).await,
            Source::FolderContent(path) => self.tree(path, 1).await,
        }
    }

    async fn tree(&mut self, root: &Path, least_depth: usize) -> io::Result<()> {
        let mut depth = least_depth;
        for entry in WalkDir::new(root).follow_links(true).min_depth(least_depth).sort_by_file_name() {
            let entry = entry?;
            for _ in entry.depth()..depth {
                self.say("E").await?;
            }
            let name = entry.file_name().to_string_lossy();
            depth = entry.depth() + usize::from(entry.file_type().is_dir());
            match entry.file_type().is_dir() {
                true => self.say(&format!("D0755 0 {name}")).await?,
                false => self.file(entry.path(), &name).await?,
            }
        }
        for _ in least_depth..depth {
            self.say("E").await?;
        }
        Ok(())
    }

    async fn file(&mut self, path: &Path, name: &str) -> io::Result<()> {
        let metadata = fs_err::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other(format!("{} is neither a file nor a folder", path.display())));
        }
        let file = tokio::fs::File::from_std(fs_err::File::open(path)?.into());
        self.content("0644", name, metadata.len(), file).await
    }

    async fn content(&mut self, mode: &str, name: &str, length: u64, bytes: impl AsyncRead + Unpin) -> io::Result<()> {
        self.say(&format!("C{mode} {length} {name}")).await?;
        if tokio::io::copy(&mut bytes.take(length), &mut self.input).await? < length {
            return Err(io::Error::other(format!("{name} shrank while it was copied")));
        }
        self.input.write_all(b"\0").await?;
        self.acknowledged().await
    }

    async fn say(&mut self, line: &str) -> io::Result<()> {
        if line.contains(['\n', '\0']) {
            return Err(io::Error::other("`scp` cannot take a name with a line break or a NUL character"));
        }
        self.input.write_all(format!("{line}\n").as_bytes()).await?;
        self.acknowledged().await
    }

    /// A zero, or else a line that says what went wrong.
    async fn acknowledged(&mut self) -> io::Result<()> {
        let mut line = vec![self.answers.read_u8().await?];
        if line == [0] {
            return Ok(());
        }
        (&mut self.answers).take(4096).read_until(b'\n', &mut line).await?;
        let text = String::from_utf8_lossy(&line).trim_matches(char::is_control).to_owned();
        Err(io::Error::other(if line[0] <= 2 {
            text
        } else {
            format!("the login shell printed {text:?} before `scp`")
        }))
    }
}
