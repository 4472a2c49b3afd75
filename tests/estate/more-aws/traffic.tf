resource "aws_alb" "x" {
  name    = "more"
  subnets = [aws_subnet.x.id, aws_subnet.b.id]
}

resource "aws_alb_target_group" "x" {
  name     = "more"
  port     = 80
  protocol = "HTTP"
  vpc_id   = aws_vpc.x.id
}

resource "aws_alb_listener" "x" {
  load_balancer_arn = aws_alb.x.arn
  port              = 80
  protocol          = "HTTP"
  default_action {
    type             = "forward"
    target_group_arn = aws_alb_target_group.x.arn
  }
}

resource "aws_lb_target_group_attachment" "x" {
  target_group_arn = aws_alb_target_group.x.arn
  target_id        = aws_instance.x.id
  port             = 80
}

resource "aws_route53_zone" "public" {
  name = "more.example."
}

resource "aws_acm_certificate" "x" {
  domain_name       = "more.example"
  validation_method = "DNS"
}
