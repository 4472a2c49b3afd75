# With ../after, every reason that a plan can give.

resource "terraform_data" "changed" {
  input = 1
}

resource "terraform_data" "renamed" {}

resource "terraform_data" "lost" {}

resource "terraform_data" "counted" {
  count = 1
}

resource "terraform_data" "keyed" {
  for_each = { x = 1 }
}

resource "terraform_data" "single" {}

resource "terraform_data" "requested" {}

resource "terraform_data" "triggered" {}

resource "terraform_data" "dropped" {}

resource "terraform_data" "forgotten" {}

module "dropped" {
  source = "./child"
}

module "counted" {
  source = "./child"
  count  = 1
}

output "gone" {
  value = [1]
}
