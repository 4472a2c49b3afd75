# The Helm provider. Its identity calls a release's name `release_name`, so the arguments cannot fill it.

rule {
  types            = ["helm_release"]
  id               = "${self.namespace}/${self.name}"
  hint             = "NAMESPACE/NAME"
  not_found_errors = ["release: not found$"]
  phantom          = false
}

# An import gives the values only as metadata, and does not say where the chart came from.
rule {
  types      = ["helm_release"]
  left_out   = { description = can(regex("^(Install|Upgrade) complete$|^Rollback to", self.description)) }
  written_as = { for values in try([self.metadata.values], self.metadata[*].values) : "values" => [values] if try(length(jsondecode(values)) > 0, false) }
}
