"""Archives and records in S3, through boto3."""
