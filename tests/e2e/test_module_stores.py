"""Modules from S3, Cloud Storage and OCI registries, beside OpenTofu."""

import base64
import json
import shutil

from werkzeug import Response

from cloud_hosts import reply
from installing import applied_edition, calls, edition
from registry import HOST, sha256, tarred, zipped


def installed(ws, source):
    shutil.rmtree(ws.folder / ".terraform", ignore_errors=True)
    return applied_edition(ws.write(calls(source)).init())


def test_archives_versions_and_folders_in_s3(ws, cloud):
    s3 = cloud.client("s3")
    s3.create_bucket(Bucket="modules")
    s3.put_bucket_versioning(Bucket="modules", VersioningConfiguration={"Status": "Enabled"})
    first = s3.put_object(Bucket="modules", Key="a b/site.zip", Body=zipped({"main.tf": edition("first")}))["VersionId"]
    s3.put_object(Bucket="modules", Key="a b/site.zip", Body=zipped({"in/main.tf": edition("second")}))
    for key in "site/main.tf", "site-other/more.tf":
        s3.put_object(Bucket="modules", Key=key, Body=edition("loose"))
    base = "s3::http://127.0.0.1:5000/modules"
    assert installed(ws, f"{base}/a%20b/site.zip?version={first}") == "first"
    assert installed(ws, "s3::https://s3-eu-west-1.amazonaws.com/modules/a%20b/site.zip//in") == "second"
    assert installed(ws, f"{base}/site") == "loose" and ws.using("tofu").is_settled()
    failure = ws.write(calls(f"{base}/no.zip?aws_access_key_id=a&aws_access_key_secret=Hunter2")).run("init", code=1)
    assert "Hunter2" not in failure.says("NoSuchKey").stdout + failure.stderr


def test_an_archive_in_cloud_storage(ws, cloud_hosts):
    def storage(request):
        is_right = (request.path, request.headers["Authorization"]) == (
            "/storage/v1/b/modules/o/a/site.tgz",
            "Bearer t",
        )
        return Response(tarred({"main.tf": edition("stored")})) if is_right else reply({}, 404)

    cloud_hosts.handlers["storage.googleapis.com"] = storage
    ws.env["GOOGLE_OAUTH_ACCESS_TOKEN"] = "t"
    assert installed(ws, "gcs::https://www.googleapis.com/storage/v1/modules/a/site.tgz") == "stored"
    ws.write(calls("gcs::https://www.googleapis.com/storage/v1/modules/b.zip")).run("init", code=1).says(
        "no such object"
    )


def test_a_package_in_an_oci_registry(ws, registry):
    def guarded(content, kind):
        def serve(request):
            if request.headers.get("Authorization") != "Bearer pull":
                challenge = f'Bearer realm="https://{HOST}/token",service="lab",scope="repository:team/site:pull"'
                return Response(status=401, headers={"WWW-Authenticate": challenge})
            return Response(content, content_type=kind, headers={"Docker-Content-Digest": f"sha256:{sha256(content)}"})

        return serve

    def token(request):
        is_right = (request.headers.get("Authorization"), request.args["scope"]) == (
            f"Basic {login}",
            "repository:team/site:pull",
        )
        return reply({"token": "pull"}) if is_right else reply({}, 401)

    login, archive = base64.b64encode(b"user:word").decode(), zipped({"in/main.tf": edition("pushed")})
    layer = {"mediaType": "archive/zip", "digest": f"sha256:{sha256(archive)}", "size": len(archive)}
    kind = "application/vnd.oci.image.manifest.v1+json"
    manifest = {"schemaVersion": 2, "mediaType": kind, "artifactType": "application/vnd.opentofu.modulepkg"}
    manifest = json.dumps(manifest | {"layers": [layer]}).encode()
    digest, blob = f"sha256:{sha256(manifest)}", f"/v2/team/site/blobs/{layer['digest']}"
    registry.pages |= {"/v2/": {}, "/token": token, blob: guarded(archive, "archive/zip")}
    for name in "v1", digest, f"sha256:{'0' * 64}":
        registry.pages[f"/v2/team/site/manifests/{name}"] = guarded(manifest, kind)

    source = f"oci://{HOST}/team/site//in"
    ws.write(calls(f"{source}?tag=v1")).run("init", code=1).says("401", "docker login")
    ws.write(json.dumps({"auths": {HOST: {"auth": login}}}), "../home/.docker/config.json")
    assert installed(ws.using("tofu"), f"{source}?tag=v1") == installed(ws, f"{source}?tag=v1") == "pushed"
    ws.write("{}", "../home/.docker/config.json")
    ws.write(f'oci_credentials "{HOST}/team" {{\nusername = "user"\npassword = "word"\n}}', "cli.tfrc")
    assert installed(ws, f"{source}?digest={digest}") == "pushed"
    ws.write(calls(f"{source}?digest=sha256:{'0' * 64}")).run("init", code=1).says("does not have the SHA-256 digest")
    registry.pages[blob] = guarded(zipped({"in/main.tf": edition("damaged")}), "archive/zip")
    ws.write(calls(f"{source}?tag=v1")).run("init", code=1).says("checksum")
