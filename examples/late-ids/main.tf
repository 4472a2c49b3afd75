provider "aws" {
  region = "us-east-1"
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "inspection" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.0.1.0/24"
}

resource "aws_network_interface" "firewall" {
  subnet_id = aws_subnet.inspection.id
}

resource "aws_route_table" "private" {
  vpc_id = aws_vpc.main.id
}

# A route table is born with its local route, which cannot be created, only imported and changed.
# Its id is known once the table exists, so the import happens during the same apply.
import {
  to = aws_route.through_firewall
  id = "${aws_route_table.private.id}_${aws_vpc.main.cidr_block}"
}

resource "aws_route" "through_firewall" {
  route_table_id         = aws_route_table.private.id
  destination_cidr_block = aws_vpc.main.cidr_block
  network_interface_id   = aws_network_interface.firewall.id
}
