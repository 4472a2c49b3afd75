# The Kubernetes provider's ids are `NAMESPACE/NAME`, or `NAME` for what belongs to the whole cluster.

rule {
  types = [
    "kubernetes_config_map", "kubernetes_config_map_v1",
    "kubernetes_cron_job", "kubernetes_cron_job_v1",
    "kubernetes_daemonset", "kubernetes_daemon_set_v1",
    "kubernetes_default_service_account", "kubernetes_default_service_account_v1",
    "kubernetes_deployment", "kubernetes_deployment_v1",
    "kubernetes_endpoints", "kubernetes_endpoints_v1",
    "kubernetes_horizontal_pod_autoscaler*",
    "kubernetes_ingress", "kubernetes_ingress_v1",
    "kubernetes_job", "kubernetes_job_v1",
    "kubernetes_limit_range", "kubernetes_limit_range_v1",
    "kubernetes_network_policy", "kubernetes_network_policy_v1",
    "kubernetes_persistent_volume_claim", "kubernetes_persistent_volume_claim_v1",
    "kubernetes_pod", "kubernetes_pod_v1",
    "kubernetes_replication_controller", "kubernetes_replication_controller_v1",
    "kubernetes_resource_quota", "kubernetes_resource_quota_v1",
    "kubernetes_role", "kubernetes_role_v1",
    "kubernetes_role_binding", "kubernetes_role_binding_v1",
    "kubernetes_secret", "kubernetes_secret_v1",
    "kubernetes_service", "kubernetes_service_v1",
    "kubernetes_service_account", "kubernetes_service_account_v1",
    "kubernetes_stateful_set", "kubernetes_stateful_set_v1",
  ]
  id   = "${coalesce(self.metadata[0].namespace, "default")}/${self.metadata[0].name}"
  hint = "NAMESPACE/NAME"
}

rule {
  types = [
    "kubernetes_api_service", "kubernetes_api_service_v1",
    "kubernetes_cluster_role", "kubernetes_cluster_role_v1",
    "kubernetes_cluster_role_binding", "kubernetes_cluster_role_binding_v1",
    "kubernetes_csi_driver", "kubernetes_csi_driver_v1",
    "kubernetes_ingress_class", "kubernetes_ingress_class_v1",
    "kubernetes_mutating_webhook_configuration", "kubernetes_mutating_webhook_configuration_v1",
    "kubernetes_namespace", "kubernetes_namespace_v1",
    "kubernetes_persistent_volume", "kubernetes_persistent_volume_v1",
    "kubernetes_priority_class", "kubernetes_priority_class_v1",
    "kubernetes_runtime_class_v1",
    "kubernetes_storage_class", "kubernetes_storage_class_v1",
    "kubernetes_validating_webhook_configuration", "kubernetes_validating_webhook_configuration_v1",
  ]
  id   = self.metadata[0].name
  hint = "NAME"
}

# The import of a service account fetches it, and fails if there is none.
rule {
  types            = ["kubernetes_service_account*", "kubernetes_default_service_account*"]
  not_found_errors = ["serviceaccounts \"[^\"]+\" not found"]
}

rule {
  types = ["kubernetes_manifest"]
  id = join(",", compact([
    "apiVersion=${self.manifest.apiVersion}",
    "kind=${self.manifest.kind}",
    try("namespace=${self.manifest.metadata.namespace}", ""),
    "name=${self.manifest.metadata.name}",
  ]))
  not_found_errors = ["\"[^\"]+\" not found$"]
}

rule {
  types   = ["kubernetes_*"]
  phantom = false
}

rule {
  types   = ["kubernetes_*"]
  service = "kubernetes"
}

rule {
  types = ["kubernetes_service", "kubernetes_service_v1"]
  left_out = {
    "spec.cluster_ip"             = self.spec[0].cluster_ip != "None"
    "spec.cluster_ips"            = true
    "spec.health_check_node_port" = true
  }
}

rule {
  types    = ["kubernetes_persistent_volume_claim*"]
  left_out = { "spec.volume_name" = can(regex("^pvc-", self.spec[0].volume_name)) }
}

rule {
  types    = ["kubernetes_job*", "kubernetes_pod", "kubernetes_pod_v1"]
  left_out = { "spec.node_name" = true, "spec.selector" = try(self.spec[0].manual_selector != true, true) }
}

# An import gives `object`, with all that the server has added, and no `manifest`.
rule {
  types = ["kubernetes_manifest"]
  written_as = {
    object = null
    manifest = merge(
      { for name, value in self.object : name => value if name != "status" },
      {
        metadata = {
          name      = self.object.metadata.name
          namespace = try(self.object.metadata.namespace, null)
          labels    = try({ for name, value in self.object.metadata.labels : name => value if name != "kubernetes.io/metadata.name" }, null)
          annotations = try({
            for name, value in self.object.metadata.annotations : name => value
            if !can(regex("^(kubectl.kubernetes.io/last-applied-configuration|deployment.kubernetes.io/revision)$", name))
          }, null)
        }
      },
      {
        for name in ["data"] : name => { for key in try(keys(self.object.data), []) : key => base64encode("replace-with-the-real-value") }
        if self.object.kind == "Secret"
      },
    )
  }
}
