resource "aws_vpc" "x" {
  cidr_block = "10.30.0.0/16"
  tags       = { Name = "more" }
}

resource "aws_vpc" "peer" {
  cidr_block = "10.31.0.0/16"
  tags       = { Name = "peer" }
}

resource "aws_subnet" "x" {
  vpc_id            = aws_vpc.x.id
  cidr_block        = "10.30.1.0/24"
  availability_zone = "us-east-1a"
}

resource "aws_subnet" "b" {
  vpc_id            = aws_vpc.x.id
  cidr_block        = "10.30.2.0/24"
  availability_zone = "us-east-1b"
}

resource "aws_route_table" "x" {
  vpc_id = aws_vpc.x.id
}

resource "aws_security_group" "home" {
  name = "named"
}

resource "aws_security_group" "x" {
  vpc_id = aws_vpc.x.id
}

resource "aws_security_group" "named" {
  vpc_id = aws_vpc.x.id
  name   = "named"
}

resource "aws_security_group_rule" "all" {
  security_group_id = aws_security_group.x.id
  type              = "egress"
  protocol          = "-1"
  from_port         = 0
  to_port           = 0
  cidr_blocks       = ["0.0.0.0/0"]
}

resource "aws_security_group_rule" "self" {
  security_group_id = aws_security_group.x.id
  type              = "ingress"
  protocol          = "tcp"
  from_port         = 1
  to_port           = 2
  self              = true
}

resource "aws_security_group_rule" "source" {
  security_group_id        = aws_security_group.x.id
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 3
  to_port                  = 4
  source_security_group_id = aws_security_group.named.id
}

resource "aws_default_security_group" "x" {
  vpc_id = aws_vpc.x.id
}

resource "aws_default_route_table" "x" {
  default_route_table_id = aws_vpc.peer.default_route_table_id
}

resource "aws_default_network_acl" "x" {
  default_network_acl_id = aws_vpc.peer.default_network_acl_id
}

resource "aws_internet_gateway" "x" {
  tags = { Name = "more" }
}

resource "aws_internet_gateway_attachment" "x" {
  vpc_id              = aws_vpc.x.id
  internet_gateway_id = aws_internet_gateway.x.id
}

resource "aws_network_acl" "x" {
  vpc_id = aws_vpc.x.id
  tags   = { Name = "more" }
}

resource "aws_network_acl_rule" "x" {
  network_acl_id = aws_network_acl.x.id
  rule_number    = 100
  protocol       = "tcp"
  rule_action    = "allow"
  cidr_block     = "0.0.0.0/0"
  from_port      = 1
  to_port        = 2
}

resource "aws_network_interface" "x" {
  subnet_id   = aws_subnet.x.id
  description = "more"
}

resource "aws_vpc_peering_connection" "x" {
  vpc_id      = aws_vpc.x.id
  peer_vpc_id = aws_vpc.peer.id
  auto_accept = true
}

resource "aws_vpc_endpoint" "x" {
  vpc_id            = aws_vpc.x.id
  service_name      = "com.amazonaws.us-east-1.sqs"
  vpc_endpoint_type = "Interface"
}

resource "aws_vpc_endpoint_subnet_association" "x" {
  vpc_endpoint_id = aws_vpc_endpoint.x.id
  subnet_id       = aws_subnet.x.id
}

resource "aws_ec2_managed_prefix_list" "x" {
  name           = "more"
  address_family = "IPv4"
  max_entries    = 5
}

resource "aws_ec2_managed_prefix_list_entry" "x" {
  prefix_list_id = aws_ec2_managed_prefix_list.x.id
  cidr           = "10.0.0.0/8"
}

resource "aws_ec2_tag" "x" {
  resource_id = aws_vpc.x.default_network_acl_id
  key         = "k"
  value       = "v"
}

resource "aws_key_pair" "x" {
  key_name   = "more"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"
}

resource "aws_instance" "x" {
  ami           = "ami-03cf127a"
  instance_type = "t3.micro"
  subnet_id     = aws_subnet.x.id
  user_data     = "echo hi"
  tags          = { Name = "more" }
}
