resource "terraform_data" "changed_too" {
  input = 2
}

resource "terraform_data" "new_name" {}

moved {
  from = terraform_data.changed
  to   = terraform_data.changed_too
}

moved {
  from = terraform_data.renamed
  to   = terraform_data.new_name
}

moved {
  from = terraform_data.lost
  to   = terraform_data.nowhere
}

resource "terraform_data" "counted" {
  for_each = {}
}

resource "terraform_data" "keyed" {
  for_each = {}
}

resource "terraform_data" "single" {
  count = 0
}

resource "terraform_data" "requested" {}

resource "terraform_data" "triggered" {
  lifecycle {
    replace_triggered_by = [terraform_data.changed_too]
  }
}

removed {
  from = terraform_data.forgotten
  lifecycle {
    destroy = false
  }
}

module "counted" {
  source = "./child"
  count  = 0
}

import {
  to = random_integer.kept
  id = "5,1,9"
}

resource "random_integer" "kept" {
  min = 1
  max = 9
}

import {
  to = random_integer.replaced
  id = "5,1,9"
}

resource "random_integer" "replaced" {
  min = 2
  max = 9
}
