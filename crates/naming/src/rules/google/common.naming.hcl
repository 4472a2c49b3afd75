# The Google provider.

rule {
  types = ["google_*"]
  settings = {
    project = try(coalesce(env.GOOGLE_PROJECT, env.GOOGLE_CLOUD_PROJECT, env.GCLOUD_PROJECT, env.CLOUDSDK_CORE_PROJECT), null)
    region  = try(coalesce(env.GOOGLE_REGION, env.GCLOUD_REGION, env.CLOUDSDK_COMPUTE_REGION), null)
    zone    = try(coalesce(env.GOOGLE_ZONE, env.GCLOUD_ZONE, env.CLOUDSDK_COMPUTE_ZONE), null)
  }
  complete_identity = true
  inherited         = ["region", "project", "zone", "location"]
  phantom           = false
  # Some importers read the object themselves, and fail if it is missing. Others wait for it to be ready.
  not_found_errors = ["googleapi: Error 404", "during import(ing)?: .* has state \\\\?\"\\\\?\"", "WebResource has no owners"]
}

# With no region, the provider takes that of its zone; but where either will do, it takes the zone.
rule {
  types = ["google_*"]
  settings = {
    location = try(coalesce(self.provider.region, self.provider.zone), null)
    region   = try(regex("^(.+)-[^-]+$", self.provider.zone)[0], null)
  }
}

# An import leaves `labels` empty, since the provider manages only those that are configured.
rule {
  types = ["google_*"]
  when  = can(self.labels) && try(length([for name in keys(self.effective_labels) : name if !startswith(name, "goog-")]) > 0, false)
  written_as = {
    labels = { for name, value in self.effective_labels : name => value if !startswith(name, "goog-") }
  }
}
