<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.millrace</groupId>
    <artifactId>millrace</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>millrace-kafka</artifactId>
  <description>The Kafka wire protocol.</description>

  <properties>
    <!-- The APIs to generate classes for, by the names of their schemas. -->
    <kafka.apis>
      Produce Fetch ListOffsets Metadata FindCoordinator ApiVersions CreateTopics DeleteTopics InitProducerId
      OffsetForLeaderEpoch CreatePartitions DescribeQuorum DescribeCluster DescribeTopicPartitions
      DeleteRecords DescribeConfigs AlterConfigs IncrementalAlterConfigs ListConfigResources
      AlterPartitionReassignments ListPartitionReassignments ElectLeaders DescribeLogDirs UnregisterBroker
      AlterReplicaLogDirs
      JoinGroup SyncGroup Heartbeat LeaveGroup ConsumerGroupHeartbeat ConsumerGroupDescribe DescribeGroups ListGroups
      DeleteGroups OffsetCommit OffsetFetch OffsetDelete
      AddPartitionsToTxn AddOffsetsToTxn EndTxn WriteTxnMarkers TxnOffsetCommit DescribeProducers DescribeTransactions
      ListTransactions
      AddRaftVoter RemoveRaftVoter
      SaslHandshake SaslAuthenticate DescribeAcls CreateAcls DeleteAcls DescribeClientQuotas AlterClientQuotas
      DescribeUserScramCredentials AlterUserScramCredentials
    </kafka.apis>
    <kafka.schemas>${project.build.directory}/kafka-schemas</kafka.schemas>
    <kafka.sources>${project.build.directory}/generated-sources/kafka</kafka.sources>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.millrace</groupId>
      <artifactId>millrace-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>io.millrace</groupId>
      <artifactId>millrace-kafka-codegen</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-clients</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>initialize</phase>
            <goals>
              <goal>unpack</goal>
            </goals>
            <configuration>
              <artifactItems>
                <artifactItem>
                  <groupId>org.apache.kafka</groupId>
                  <artifactId>kafka-clients</artifactId>
                  <includes>common/message/*.json</includes>
                </artifactItem>
              </artifactItems>
              <outputDirectory>${kafka.schemas}</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <phase>generate-sources</phase>
            <goals>
              <goal>java</goal>
            </goals>
            <configuration>
              <mainClass>io.millrace.kafka.codegen.CodecGenerator</mainClass>
              <classpathScope>compile</classpathScope>
              <arguments>
                <argument>${kafka.schemas}/common/message</argument>
                <argument>${kafka.sources}</argument>
                <argument>${kafka.apis}</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>build-helper-maven-plugin</artifactId>
        <executions>
          <execution>
            <phase>generate-sources</phase>
            <goals>
              <goal>add-source</goal>
            </goals>
            <configuration>
              <sources>
                <source>${kafka.sources}</source>
              </sources>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
