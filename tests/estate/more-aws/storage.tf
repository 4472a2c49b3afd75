resource "aws_s3_bucket" "x" {
  bucket = "more"
}

resource "aws_s3_bucket_accelerate_configuration" "x" {
  bucket = aws_s3_bucket.x.id
  status = "Enabled"
}

resource "aws_s3_bucket_inventory" "x" {
  bucket                   = aws_s3_bucket.x.id
  name                     = "more"
  included_object_versions = "All"
  schedule {
    frequency = "Daily"
  }
  destination {
    bucket {
      format     = "CSV"
      bucket_arn = aws_s3_bucket.x.arn
    }
  }
}

resource "aws_s3_bucket_website_configuration" "x" {
  bucket = aws_s3_bucket.x.id
  index_document {
    suffix = "index.html"
  }
}

resource "aws_s3_bucket_lifecycle_configuration" "x" {
  bucket = aws_s3_bucket.x.id
  rule {
    id     = "old"
    status = "Enabled"
    filter {
      prefix = "a/"
    }
    expiration {
      days = 9
    }
  }
}

resource "aws_s3_object" "x" {
  bucket  = aws_s3_bucket.x.id
  key     = "a"
  content = "b"
}

resource "aws_efs_file_system" "x" {
  creation_token = "more"
}

resource "aws_db_instance" "x" {
  identifier          = "more"
  engine              = "postgres"
  instance_class      = "db.t3.micro"
  allocated_storage   = 20
  username            = "more"
  password            = "estate-secret-four"
  skip_final_snapshot = true
}

resource "aws_db_parameter_group" "x" {
  name   = "more"
  family = "postgres16"
}

resource "aws_rds_cluster" "x" {
  cluster_identifier = "more"
  engine             = "aurora-postgresql"
  master_username    = "more"
  master_password    = "estate-secret-five"
}

resource "aws_elasticache_subnet_group" "x" {
  name       = "more"
  subnet_ids = [aws_subnet.x.id]
}

resource "aws_glue_catalog_database" "x" {
  name = "more"
}

resource "aws_glue_catalog_table" "x" {
  name          = "more"
  database_name = aws_glue_catalog_database.x.name
}
