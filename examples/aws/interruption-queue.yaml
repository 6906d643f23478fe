AWSTemplateFormatVersion: "2010-09-09"
Description: The queue from which Kerf hears that EC2 is about to take an instance away.

Parameters:
  QueueName:
    Description: What to give Kerf as INTERRUPTION_QUEUE. Each cluster needs a queue of its own.
    Type: String
    AllowedPattern: "[A-Za-z0-9_-]{1,80}"

Resources:
  Queue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: { Ref: QueueName }
      # Long enough for a failover. A spot warning is of use for two minutes.
      MessageRetentionPeriod: 300
      SqsManagedSseEnabled: true

  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [{ Ref: Queue }]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # A message makes Kerf drain a node, so no other rule may send one.
          - Sid: TakeEventsFromTheseRules
            Effect: Allow
            Principal: { Service: events.amazonaws.com }
            Action: sqs:SendMessage
            Resource: { Fn::GetAtt: [Queue, Arn] }
            Condition:
              ArnEquals:
                aws:SourceArn: [{ Fn::GetAtt: [InstanceEvents, Arn] }, { Fn::GetAtt: [HealthEvents, Arn] }]
          - Sid: RefusePlainHttp
            Effect: Deny
            Principal: "*"
            Action: sqs:*
            Resource: { Fn::GetAtt: [Queue, Arn] }
            Condition:
              Bool: { aws:SecureTransport: "false" }

  InstanceEvents:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        source: [aws.ec2]
        detail-type:
          - EC2 Spot Instance Interruption Warning
          - EC2 Instance Rebalance Recommendation
          - EC2 Capacity Reservation Instance Interruption Warning
          - EC2 Instance State-change Notification
      Targets: [{ Id: kerf, Arn: { Fn::GetAtt: [Queue, Arn] } }]

  HealthEvents:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        source: [aws.health]
        detail-type: [AWS Health Event]
        detail:
          service: [EC2]
      Targets: [{ Id: kerf, Arn: { Fn::GetAtt: [Queue, Arn] } }]

Outputs:
  QueueArn:
    Value: { Fn::GetAtt: [Queue, Arn] }
