# Outside the configuration, so it need never be merged.
import {
  to = aws_cloudwatch_log_group.audit
  id = "/audit"
}
