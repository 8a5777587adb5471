AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: indexwatch, which watches what Google has indexed

Parameters:
  Architecture:
    Description: What the functions were built for. infra/deploy sets it.
    Type: String
    Default: x86_64
    AllowedValues: [x86_64, arm64]
  AlarmEmail:
    Description: Where alarms are sent. Empty for nowhere.
    Type: String
    Default: ""
    AllowedPattern: '^$|^[^@\s]+@[^@\s]+$'
  PublicUrl:
    Description: Where people reach the dashboard, for links in alerts. Empty for the API's own address.
    Type: String
    Default: ""
    AllowedPattern: ^$|^https?://.+
  IngestSchedule:
    Description: How often to look for new sites and for sitemaps that are due.
    Type: String
    Default: rate(5 minutes)
  DispatchSchedule:
    Description: How often to hand out all other work that is due. At least hourly.
    Type: String
    Default: rate(5 minutes)
  WorkerTimeout:
    Description: Seconds that each function but the API may run.
    Type: Number
    Default: 900
    MinValue: 20
    MaxValue: 900
  VisibilityTimeout:
    Description: Seconds until a failed message returns. At least WorkerTimeout; AWS recommends six times that.
    Type: Number
    Default: 5400
    MinValue: 20
    MaxValue: 43200
  MaxReceiveCount:
    Description: Deliveries, throttled ones included, before a message becomes a dead letter.
    Type: Number
    Default: 5
    MinValue: 1
    MaxValue: 1000
  LeaseSeconds:
    Description: Seconds that a message may wait before its work is handed out again.
    Type: Number
    Default: 1800
    MinValue: 30
    MaxValue: 3600
  Capacity:
    Description: How many jobs run at once. Small suits a new account, which may run only 10 invocations.
    Type: String
    Default: small
    AllowedValues: [small, medium, large]
  ApiRateLimit:
    Description: Requests a second that the API takes, from all callers together.
    Type: Number
    Default: 20
    MinValue: 1
  ApiBurstLimit:
    Description: Requests that the API takes in one burst.
    Type: Number
    Default: 50
    MinValue: 1
  LogLevel:
    Description: The least severe lines to log. Metrics are written at any level.
    Type: String
    Default: info
    AllowedValues: [error, warn, info, debug]
  LogRetentionDays:
    Description: Days that logs are kept.
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 3653]
  AllowPrivateHosts:
    Description: Whether sites and webhooks may be on loopback and private addresses.
    Type: String
    Default: "false"
    AllowedValues: ["false", "true"]
  GoogleAuthUrl:
    Description: Google's consent page. Empty for the real one.
    Type: String
    Default: ""
  GoogleTokenUrl:
    Description: Google's token endpoint. Empty for the real one.
    Type: String
    Default: ""
    AllowedPattern: ^$|^https?://.+
  SearchConsoleUrl:
    Description: The root of the Search Console API. Empty for the real one.
    Type: String
    Default: ""
    AllowedPattern: ^$|^https?://.+
  IndexingUrl:
    Description: The root of the Indexing API. Empty for the real one.
    Type: String
    Default: ""
    AllowedPattern: ^$|^https?://.+
  IndexNowUrl:
    Description: The IndexNow endpoint. Empty for the real one.
    Type: String
    Default: ""
    AllowedPattern: ^$|^https?://.+
  GitHubUrl:
    Description: The root of GitHub's API. Empty for the real one.
    Type: String
    Default: ""
    AllowedPattern: ^$|^https?://.+
  SlackUrl:
    Description: The root of Slack's API. Empty for the real one.
    Type: String
    Default: ""
    AllowedPattern: ^$|^https?://.+

Mappings:
  # Jobs at once from each queue. AWS allows no fewer than 2.
  Concurrency:
    small: {Inspect: 3, Other: 2}
    medium: {Inspect: 15, Other: 5}
    large: {Inspect: 100, Other: 20}

Conditions:
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasPublicUrl: !Not [!Equals [!Ref PublicUrl, ""]]

Globals:
  Function:
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [!Ref Architecture]
    MemorySize: 128
    Timeout: !Ref WorkerTimeout
    Environment:
      Variables:
        INDEXWATCH_TABLE: !Ref Table
        INDEXWATCH_SECRET_PREFIX: !Sub ${AWS::StackName}/credentials/
        INDEXWATCH_METRIC_NAMESPACE: !Sub indexwatch/${AWS::StackName}
        INDEXWATCH_LOG_LEVEL: !Ref LogLevel
        INDEXWATCH_LEASE_SECONDS: !Ref LeaseSeconds
        INDEXWATCH_ALLOW_PRIVATE_HOSTS: !Ref AllowPrivateHosts
        INDEXWATCH_PUBLIC_URL: !If
          - HasPublicUrl
          - !Ref PublicUrl
          - !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
        INDEXWATCH_GOOGLE_TOKEN_URL: !Ref GoogleTokenUrl
        INDEXWATCH_SEARCH_CONSOLE_URL: !Ref SearchConsoleUrl
        INDEXWATCH_INDEXING_URL: !Ref IndexingUrl
        INDEXWATCH_INDEXNOW_URL: !Ref IndexNowUrl
        INDEXWATCH_GITHUB_URL: !Ref GitHubUrl
        INDEXWATCH_SLACK_URL: !Ref SlackUrl
        INDEXWATCH_QUEUE_INGEST: !Ref IngestQueue
        INDEXWATCH_QUEUE_DISPATCH: !Ref DispatchQueue
        INDEXWATCH_QUEUE_INSPECT: !Ref InspectQueue
        INDEXWATCH_QUEUE_SUBMIT: !Ref SubmitQueue
        INDEXWATCH_QUEUE_NOTIFY: !Ref NotifyQueue

Resources:
  # ---- Data ----

  # shared/store/src/schema.rs declares the same keys and indexes, and a test holds the two equal.
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - AttributeName: pk
          AttributeType: S
        - AttributeName: sk
          AttributeType: S
        - AttributeName: g2pk
          AttributeType: S
        - AttributeName: g2sk
          AttributeType: S
        - AttributeName: g3pk
          AttributeType: S
        - AttributeName: g3sk
          AttributeType: S
      KeySchema:
        - AttributeName: pk
          KeyType: HASH
        - AttributeName: sk
          KeyType: RANGE
      GlobalSecondaryIndexes:
        - IndexName: gsi2
          KeySchema:
            - AttributeName: g2pk
              KeyType: HASH
            - AttributeName: g2sk
              KeyType: RANGE
          Projection:
            ProjectionType: KEYS_ONLY
        - IndexName: gsi3
          KeySchema:
            - AttributeName: g3pk
              KeyType: HASH
            - AttributeName: g3sk
              KeyType: RANGE
          Projection:
            ProjectionType: KEYS_ONLY
      TimeToLiveSpecification:
        AttributeName: exp
        Enabled: true
      PointInTimeRecoverySpecification:
        PointInTimeRecoveryEnabled: true

  # Outside the credentials' prefix, so that no worker can read it and no API call can replace it.
  AdminToken:
    Type: AWS::SecretsManager::Secret
    Properties:
      Name: !Sub ${AWS::StackName}/admin-token
      Description: The admin token of indexwatch's API and dashboard
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  # ---- Queues ----

  # Shared by all queues, so that one alarm covers them. A redrive returns each message to its own queue.
  DeadLetterQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  IngestQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: !Ref VisibilityTimeout
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        maxReceiveCount: !Ref MaxReceiveCount

  DispatchQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: !Ref VisibilityTimeout
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        maxReceiveCount: !Ref MaxReceiveCount

  InspectQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: !Ref VisibilityTimeout
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        maxReceiveCount: !Ref MaxReceiveCount

  CheckQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: !Ref VisibilityTimeout
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        maxReceiveCount: !Ref MaxReceiveCount

  SubmitQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: !Ref VisibilityTimeout
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        maxReceiveCount: !Ref MaxReceiveCount

  NotifyQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: !Ref VisibilityTimeout
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        maxReceiveCount: !Ref MaxReceiveCount

  PublishQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: !Ref VisibilityTimeout
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        maxReceiveCount: !Ref MaxReceiveCount

  # ---- Functions ----
  # Roles are written out, because those that SAM makes may read every queue and write every log in the account.

  CommonPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: What every indexwatch function does
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # A transaction has no action of its own: it needs those of its parts.
          - Effect: Allow
            Action:
              - dynamodb:GetItem
              - dynamodb:BatchGetItem
              - dynamodb:Query
              - dynamodb:PutItem
              - dynamodb:UpdateItem
              - dynamodb:DeleteItem
              - dynamodb:BatchWriteItem
            Resource: !GetAtt Table.Arn
          - Effect: Allow
            Action: dynamodb:Query
            Resource: !Sub ${Table.Arn}/index/*
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${AWS::StackName}/credentials/*
          # Whichever function ends a step of a pass, or finds one waiting, sends for the next.
          # On AWS the wildcard matches SendMessage alone; the emulator gives batches an action of their own.
          - Effect: Allow
            Action: sqs:SendMessage*
            Resource:
              - !GetAtt IngestQueue.Arn
              - !GetAtt DispatchQueue.Arn
              - !GetAtt InspectQueue.Arn
              - !GetAtt SubmitQueue.Arn
              - !GetAtt NotifyQueue.Arn

  IngestFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-ingest
      Description: Reads sitemaps
      CodeUri: ../target/lambda/ingest/
      Role: !GetAtt IngestRole.Arn
      MemorySize: 256
      # A failed or late tick is dropped, since the next one does its work.
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 300}
      Events:
        Tick:
          Type: ScheduleV2
          Properties:
            Name: !Sub ${AWS::StackName}-ingest
            ScheduleExpression: !Ref IngestSchedule
            RetryPolicy: {MaximumRetryAttempts: 2, MaximumEventAgeInSeconds: 300}
        Jobs:
          Type: SQS
          Properties:
            Queue: !GetAtt IngestQueue.Arn
            # One job may need the whole time-out.
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !FindInMap [Concurrency, !Ref Capacity, Other]

  IngestRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref CommonPolicy]
      Policies:
        - PolicyName: ingest
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt IngestLogs.Arn
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt IngestQueue.Arn

  IngestLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-ingest
      RetentionInDays: !Ref LogRetentionDays

  DispatchFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-dispatch
      Description: Plans each site's day and hands out what is due
      CodeUri: ../target/lambda/dispatch/
      Role: !GetAtt DispatchRole.Arn
      MemorySize: 512
      Environment:
        Variables:
          INDEXWATCH_QUEUE_CHECK: !Ref CheckQueue
          INDEXWATCH_QUEUE_PUBLISH: !Ref PublishQueue
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 300}
      Events:
        Tick:
          Type: ScheduleV2
          Properties:
            Name: !Sub ${AWS::StackName}-dispatch
            ScheduleExpression: !Ref DispatchSchedule
            RetryPolicy: {MaximumRetryAttempts: 2, MaximumEventAgeInSeconds: 300}
        Jobs:
          Type: SQS
          Properties:
            Queue: !GetAtt DispatchQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !FindInMap [Concurrency, !Ref Capacity, Other]

  DispatchRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref CommonPolicy]
      Policies:
        - PolicyName: dispatch
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt DispatchLogs.Arn
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt DispatchQueue.Arn
              - Effect: Allow
                Action: sqs:SendMessage*
                Resource: [!GetAtt CheckQueue.Arn, !GetAtt PublishQueue.Arn]

  DispatchLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-dispatch
      RetentionInDays: !Ref LogRetentionDays

  InspectFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-inspect
      Description: Asks Google about URLs
      CodeUri: ../target/lambda/inspect/
      Role: !GetAtt InspectRole.Arn
      Events:
        Jobs:
          Type: SQS
          Properties:
            Queue: !GetAtt InspectQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !FindInMap [Concurrency, !Ref Capacity, Inspect]
        # A queue of their own, so that manual checks never wait behind routine work.
        Checks:
          Type: SQS
          Properties:
            Queue: !GetAtt CheckQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !FindInMap [Concurrency, !Ref Capacity, Other]

  InspectRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref CommonPolicy]
      Policies:
        - PolicyName: inspect
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt InspectLogs.Arn
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: [!GetAtt InspectQueue.Arn, !GetAtt CheckQueue.Arn]

  InspectLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-inspect
      RetentionInDays: !Ref LogRetentionDays

  SubmitFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-submit
      Description: Tells search engines what changed
      CodeUri: ../target/lambda/submit/
      Role: !GetAtt SubmitRole.Arn
      Events:
        Jobs:
          Type: SQS
          Properties:
            Queue: !GetAtt SubmitQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !FindInMap [Concurrency, !Ref Capacity, Other]

  SubmitRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref CommonPolicy]
      Policies:
        - PolicyName: submit
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt SubmitLogs.Arn
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt SubmitQueue.Arn

  SubmitLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-submit
      RetentionInDays: !Ref LogRetentionDays

  NotifyFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-notify
      Description: Delivers alerts
      CodeUri: ../target/lambda/notify/
      Role: !GetAtt NotifyRole.Arn
      Events:
        Jobs:
          Type: SQS
          Properties:
            Queue: !GetAtt NotifyQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !FindInMap [Concurrency, !Ref Capacity, Other]

  NotifyRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref CommonPolicy]
      Policies:
        - PolicyName: notify
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt NotifyLogs.Arn
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt NotifyQueue.Arn

  NotifyLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-notify
      RetentionInDays: !Ref LogRetentionDays

  PublishFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-publish
      Description: Follows merged pull requests to indexed pages
      CodeUri: ../target/lambda/publish/
      Role: !GetAtt PublishRole.Arn
      Events:
        Jobs:
          Type: SQS
          Properties:
            Queue: !GetAtt PublishQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !FindInMap [Concurrency, !Ref Capacity, Other]

  PublishRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref CommonPolicy]
      Policies:
        - PolicyName: publish
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt PublishLogs.Arn
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt PublishQueue.Arn

  PublishLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-publish
      RetentionInDays: !Ref LogRetentionDays

  ApiFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-api
      Description: Serves the REST API and the dashboard
      CodeUri: ../target/lambda/api/
      Role: !GetAtt ApiRole.Arn
      # It holds the catalogue of a site of a million URLs.
      MemorySize: 512
      # API Gateway gives up after 30 seconds.
      Timeout: 29
      Environment:
        Variables:
          INDEXWATCH_ADMIN_SECRET: !Ref AdminToken
          INDEXWATCH_GOOGLE_AUTH_URL: !Ref GoogleAuthUrl
          INDEXWATCH_QUEUE_CHECK: !Ref CheckQueue
          INDEXWATCH_QUEUE_PUBLISH: !Ref PublishQueue

  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref CommonPolicy]
      Policies:
        - PolicyName: api
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt ApiLogs.Arn
              - Effect: Allow
                Action: sqs:SendMessage*
                Resource: [!GetAtt CheckQueue.Arn, !GetAtt PublishQueue.Arn]
              - Effect: Allow
                Action: ["secretsmanager:CreateSecret", "secretsmanager:PutSecretValue", "secretsmanager:DeleteSecret"]
                Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${AWS::StackName}/credentials/*
              # Secrets Manager ends each ARN with six random characters.
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${AWS::StackName}/admin-token-??????

  ApiLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-api
      RetentionInDays: !Ref LogRetentionDays

  # ---- HTTP API ----
  # Plain resources, because the emulator makes no routes from SAM's HttpApi events.

  HttpApi:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Ref AWS::StackName
      ProtocolType: HTTP

  HttpIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref HttpApi
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt ApiFunction.Arn
      PayloadFormatVersion: "2.0"

  # The function routes and checks tokens itself, as it does on one machine.
  HttpRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref HttpApi
      RouteKey: $default
      Target: !Sub integrations/${HttpIntegration}

  # Any other stage would put its name in front of every path.
  HttpStage:
    Type: AWS::ApiGatewayV2::Stage
    Properties:
      ApiId: !Ref HttpApi
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref ApiRateLimit
        ThrottlingBurstLimit: !Ref ApiBurstLimit

  HttpPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref ApiFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${HttpApi}/*

  # ---- Alarms ----
  # Ten, on one metric each, which is all of CloudWatch's free allowance.

  AlarmTopic:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties:
      TopicArn: !Ref AlarmTopic
      Protocol: email
      Endpoint: !Ref AlarmEmail

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-dead-letters
      AlarmDescription: A message failed on every delivery and is in the dead-letter queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetterQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  NoTickAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-no-tick
      AlarmDescription: The dispatch function has not ticked for an hour, so no timed work is handed out.
      Namespace: !Sub indexwatch/${AWS::StackName}
      MetricName: Ticks
      Statistic: Sum
      Period: 3600
      EvaluationPeriods: 1
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: [!Ref AlarmTopic]

  # Lambda does not count a failure that a function reports for one message as an error.
  FailedMessagesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-failed-messages
      AlarmDescription: A job failed and will be tried again. The function's log has the cause.
      Namespace: !Sub indexwatch/${AWS::StackName}
      MetricName: FailedMessages
      Statistic: Sum
      Period: 3600
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  ApiErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-api-errors
      AlarmDescription: The API answered with a server error, or its function crashed or was throttled.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref HttpApi}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  IngestErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-ingest-errors
      AlarmDescription: The ingest function failed a tick, crashed, or ran out of time or memory.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref IngestFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  DispatchErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-dispatch-errors
      AlarmDescription: The dispatch function failed a tick, crashed, or ran out of time or memory.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref DispatchFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  InspectErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-inspect-errors
      AlarmDescription: The inspect function crashed, or ran out of time or memory.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref InspectFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  SubmitErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-submit-errors
      AlarmDescription: The submit function crashed, or ran out of time or memory.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref SubmitFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  NotifyErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-notify-errors
      AlarmDescription: The notify function crashed, or ran out of time or memory.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref NotifyFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  PublishErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-publish-errors
      AlarmDescription: The publish function crashed, or ran out of time or memory.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref PublishFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

Outputs:
  Url:
    Description: The address of the API and the dashboard, for INDEXWATCH_URL
    Value: !GetAtt HttpApi.ApiEndpoint
  AdminTokenSecret:
    Description: The secret that holds the admin token, for INDEXWATCH_TOKEN
    Value: !Ref AdminToken
  TableName:
    Description: The table, which outlives the stack
    Value: !Ref Table
  DeadLetterQueueUrl:
    Description: For reading and purging dead letters
    Value: !Ref DeadLetterQueue
  DeadLetterQueueArn:
    Description: For redriving dead letters
    Value: !GetAtt DeadLetterQueue.Arn
  AlarmTopicArn:
    Description: The topic that every alarm is sent to
    Value: !Ref AlarmTopic
