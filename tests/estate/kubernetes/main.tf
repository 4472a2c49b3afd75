resource "kubernetes_namespace_v1" "shop" {
  metadata {
    name   = "shop"
    labels = { team = "shop" }
  }
}

locals {
  namespace = kubernetes_namespace_v1.shop.metadata[0].name
}

resource "kubernetes_config_map_v1" "settings" {
  data = { theme = "dark" }

  metadata {
    name      = "settings"
    namespace = local.namespace
  }
}

resource "kubernetes_secret_v1" "database" {
  data = { password = "estate-secret-three" }

  metadata {
    name      = "database"
    namespace = local.namespace
  }
}

resource "kubernetes_service_account_v1" "web" {
  metadata {
    name      = "web"
    namespace = local.namespace
  }
}

resource "kubernetes_role_v1" "web" {
  metadata {
    name      = "web"
    namespace = local.namespace
  }

  rule {
    api_groups = [""]
    resources  = ["configmaps"]
    verbs      = ["get"]
  }
}

resource "kubernetes_role_binding_v1" "web" {
  metadata {
    name      = "web"
    namespace = local.namespace
  }

  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Role"
    name      = kubernetes_role_v1.web.metadata[0].name
  }

  subject {
    kind      = "ServiceAccount"
    name      = kubernetes_service_account_v1.web.metadata[0].name
    namespace = local.namespace
  }
}

resource "kubernetes_cluster_role_v1" "viewer" {
  metadata {
    name = "shop-viewer"
  }

  rule {
    api_groups = [""]
    resources  = ["nodes"]
    verbs      = ["list"]
  }
}

resource "kubernetes_deployment_v1" "web" {
  wait_for_rollout = false

  metadata {
    name      = "web"
    namespace = local.namespace
  }

  spec {
    replicas = 2

    selector {
      match_labels = { app = "web" }
    }

    template {
      metadata {
        labels = { app = "web" }
      }

      spec {
        service_account_name = kubernetes_service_account_v1.web.metadata[0].name

        container {
          name  = "web"
          image = "shop/web:1"

          port {
            container_port = 8080
          }

          env {
            name  = "THEME"
            value = "dark"
          }
        }
      }
    }
  }
}

resource "kubernetes_service_v1" "web" {
  metadata {
    name      = "web"
    namespace = local.namespace
  }

  spec {
    selector = { app = "web" }

    port {
      port        = 80
      target_port = 8080
    }
  }
}
