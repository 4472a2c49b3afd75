terraform {
  required_providers {
    random = { source = "hashicorp/random", configuration_aliases = [random.other] }
  }
}

variable "word" {
  validation {
    condition     = var.word != ""
    error_message = "Empty."
  }
}

module "inner" {
  source = "./inner"
}

resource "random_pet" "other" {
  provider = random.other
}

output "result" {
  description = "A constant."
  value       = { x = 1 }
  depends_on  = [random_pet.other]
}
