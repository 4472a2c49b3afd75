# The types that the ordinary estate lacks, to try their naming rules on the emulator moto. Names repeat on purpose.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

provider "aws" {
  region                  = "us-east-1"
  skip_metadata_api_check = true
  s3_use_path_style       = true
}
