# A small application, for a Kubernetes API server on this machine.

provider "kubernetes" {
  host     = "https://127.0.0.1:6443"
  token    = "lab"
  insecure = true
}
