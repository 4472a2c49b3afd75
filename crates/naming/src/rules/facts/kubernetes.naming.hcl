# Kubernetes: an object has a `uid`, and a name that is unique in its cluster.

rule {
  types = ["kubernetes_daemonset"]
  kind  = "kubernetes_daemon_set"
}

rule {
  types = ["kubernetes_default_service_account*"]
  kind  = "kubernetes_service_account"
}

# A manifest does not keep the `uid`. Custom kinds may repeat the names of the built-in ones, so they keep their group.
rule {
  types = ["kubernetes_manifest"]
  local_name = try(join("/", [
    "kubernetes ${lower(self.object.kind)}${try(regex("^.*\\.[^/]*", replace(self.object.apiVersion, "/^.*\\.k8s\\.io\\//", "")), "")}",
    try(coalesce(self.object.metadata.namespace), ""),
    self.object.metadata.name,
  ]), null)
}

rule {
  types  = ["kubernetes_*"]
  unique = try(self.metadata[0].uid, null)
  local_name = try(join("/", [
    "kubernetes ${replace(trimprefix(kind, "kubernetes_"), "_", "")}",
    try(coalesce(self.metadata[0].namespace), ""),
    self.metadata[0].name,
  ]), null)
  # A cluster has no id of its own, but this namespace lasts as long as it does.
  place = "cluster ${data.kubernetes_namespace_v1.it.metadata[0].uid}"

  data "kubernetes_namespace_v1" "it" {
    metadata {
      name = "kube-system"
    }
  }
}

rule {
  types      = ["helm_release"]
  local_name = "helm ${coalesce(self.namespace, "default")}/${self.name}"
}

# Helm, Argo CD and controllers mark what they manage.
rule {
  types = ["kubernetes_*"]
  when  = try(try(self.metadata[0], self.object.metadata).annotations["meta.helm.sh/release-name"] != "", try(self.metadata[0], self.object.metadata).labels["app.kubernetes.io/managed-by"] == "Helm", false)
  managed_by = [
    for it in [try(self.metadata[0], self.object.metadata)] :
    "helm:${try(it.annotations["meta.helm.sh/release-name"], it.labels["app.kubernetes.io/instance"], it.labels["release"], "(unnamed)")}"
  ]
}

rule {
  types = ["kubernetes_*"]
  when  = can(try(self.metadata[0], self.object.metadata).annotations["argocd.argoproj.io/tracking-id"]) || can(try(self.metadata[0], self.object.metadata).labels["argocd.argoproj.io/instance"])
  managed_by = [
    for it in [try(self.metadata[0], self.object.metadata)] :
    "argocd:${try(split(":", it.annotations["argocd.argoproj.io/tracking-id"])[0], it.labels["argocd.argoproj.io/instance"])}"
  ]
}

# No resource shows `ownerReferences`.
rule {
  types = [
    "kubernetes_config_map", "kubernetes_config_map_v1", "kubernetes_cron_job*", "kubernetes_daemon*", "kubernetes_deployment*",
    "kubernetes_endpoint*", "kubernetes_horizontal_pod_autoscaler*", "kubernetes_ingress", "kubernetes_ingress_v1",
    "kubernetes_job*", "kubernetes_limit_range*", "kubernetes_manifest", "kubernetes_namespace*", "kubernetes_network_policy*",
    "kubernetes_persistent_volume*", "kubernetes_pod*", "kubernetes_replication_controller*", "kubernetes_resource_quota*",
    "kubernetes_role*", "kubernetes_cluster_role*", "kubernetes_secret", "kubernetes_secret_v1", "kubernetes_service*",
    "kubernetes_stateful_set*", "kubernetes_storage_class*", "kubernetes_*_webhook_configuration_v1",
  ]
  managed_by = [for it in try(coalesce(data.kubernetes_resource.it.object.metadata.ownerReferences), []) : "kubernetes:${it.kind}/${it.name}"]

  data "kubernetes_resource" "it" {
    api_version = try(self.object.apiVersion, one([
      for version, pattern in {
        "admissionregistration.k8s.io/v1" = "webhook"
        "apps/v1"                         = "daemon|deployment|stateful"
        "autoscaling/v1"                  = "autoscaler"
        "batch/v1"                        = "job"
        "discovery.k8s.io/v1"             = "endpoint_slice"
        "networking.k8s.io/v1"            = "ingress|network"
        "policy/v1"                       = "disruption"
        "rbac.authorization.k8s.io/v1"    = "role"
        "storage.k8s.io/v1"               = "storage"
        "v1"                              = "_(config_map|endpoints|limit|namespace|persistent|pod$|pod_v|replication|resource|secret|service)"
      } : version if can(regex(pattern, type))
    ]))
    kind = try(self.object.kind, join("", [
      for word in split("_", replace(replace(type, "/^kubernetes_|_v[0-9].*$/", ""), "daemonset", "daemon_set")) : title(word)
    ]))

    metadata {
      name      = try(self.metadata[0], self.object.metadata).name
      namespace = try(coalesce(try(self.metadata[0], self.object.metadata).namespace), null)
    }
  }
}
