# What holds for every provider, unless a rule says otherwise.

rule {
  types            = ["*"]
  kind             = replace(type, "/_v[0-9]+((alpha|beta)[0-9]*)?$/", "")
  unique           = lookup(self, "arn", lookup(self, "uid", null))
  location         = ["region"]
  account_identity = ["account_id", "arn", "project", "subscription_id"]
  created = [
    "create_date", "create_time", "created_at", "created_date", "created_on", "created_time", "created_timestamp",
    "creation_date", "creation_time", "creation_timestamp", "date_created", "time_created",
  ]
}

rule {
  types      = ["archive_file", "local_*file", "null_resource", "random_*", "template_dir", "terraform_data", "time_*", "tls_*"]
  has_object = false
}
