//! Module packages in S3 and Cloud Storage: an archive, or all the objects under a prefix.

use std::path::{Component, Path};

use terrane_backend::ModuleBucket;

use crate::error::{Failure, Outcome};
use crate::files;

pub(super) async fn download_archive(bucket: &ModuleBucket, archive: &Path) -> Outcome<()> {
    save(bucket, &bucket.path, archive).await
}

pub(super) async fn download_folder(bucket: &ModuleBucket, folder: &Path) -> Outcome<()> {
    let prefix = format!("{}/", bucket.path.trim_end_matches('/'));
    let mut names = bucket.list(&prefix).await.map_err(Failure::new)?;
    names.retain(|name| !name.ends_with('/'));
    if names.is_empty() {
        return Err(Failure::new(format!("the bucket has no object under {prefix}"))
            .help("if the source names an archive, add ?archive=zip or ?archive=tar.gz to it"));
    }
    for name in &names {
        let below = name.strip_prefix(&prefix).map(Path::new);
        let below = below.filter(|path| path.components().all(|part| matches!(part, Component::Normal(_))));
        let below = below.ok_or_else(|| Failure::new(format!("the object {name:?} leads out of the package")))?;
        save(bucket, name, &folder.join(below)).await?;
    }
    Ok(())
}

async fn save(bucket: &ModuleBucket, name: &str, path: &Path) -> Outcome<()> {
    let bytes = bucket.get(name).await.map_err(|reason| Failure::new(format!("{name} cannot be read: {reason}")))?;
    files::make_parent(path)?;
    Ok(fs_err::write(path, bytes)?)
}
