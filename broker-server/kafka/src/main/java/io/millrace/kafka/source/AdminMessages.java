package io.millrace.kafka.source;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.core.link.source.SourceClient;
import io.millrace.core.security.AclFilter;
import io.millrace.kafka.messages.DescribeAclsRequest;
import io.millrace.kafka.messages.DescribeAclsResponse;
import io.millrace.kafka.messages.DescribeConfigsRequest;
import io.millrace.kafka.messages.DescribeConfigsResponse;
import io.millrace.kafka.messages.OffsetFetchResponse;
import io.millrace.metadata.access.Acl;
import io.millrace.storage.TopicPartition;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Builds a link's requests for configs, ACLs and groups' offsets, and reads their responses. */
final class AdminMessages {
    private static final byte TOPIC_RESOURCE = 2;
    private static final byte TOPIC_CONFIG_SOURCE = 1;

    private AdminMessages() {}

    static DescribeConfigsRequest configs(List<String> topics) {
        return new DescribeConfigsRequest()
                .resources(topics.stream()
                        .map(name -> new DescribeConfigsRequest.DescribeConfigsResource()
                                .resourceType(TOPIC_RESOURCE)
                                .resourceName(name)
                                .configurationKeys(null))
                        .toList());
    }

    static List<Outcome<List<SourceClient.SourceConfig>>> read(DescribeConfigsResponse response, List<String> topics) {
        var results = new HashMap<String, Outcome<List<SourceClient.SourceConfig>>>();
        response.results()
                .forEach(result -> results.put(
                        result.resourceName(),
                        SourceErrors.check(result.errorCode())
                                .map(ok -> result.configs().stream()
                                        .filter(config -> config.value() != null)
                                        .map(config -> new SourceClient.SourceConfig(
                                                config.name(),
                                                requireNonNull(config.value()),
                                                config.configSource() == TOPIC_CONFIG_SOURCE))
                                        .toList())));
        return topics.stream()
                .map(name -> results.getOrDefault(name, SourceErrors.leftOut("the topic")))
                .toList();
    }

    static DescribeAclsRequest allAcls() {
        byte any = AclFilter.ANY;
        return new DescribeAclsRequest()
                .resourceTypeFilter(any)
                .resourceNameFilter(null)
                .patternTypeFilter(any)
                .principalFilter(null)
                .hostFilter(null)
                .operation(any)
                .permissionType(any);
    }

    static Outcome<List<Acl>> read(DescribeAclsResponse response) {
        if (response.errorCode() == ErrorCode.SECURITY_DISABLED.kafkaCode()) {
            return Outcome.ok(List.of());
        }
        return SourceErrors.check(response.errorCode())
                .map(ok -> response.resources().stream()
                        .flatMap(resource -> resource.acls().stream()
                                .map(acl -> new AclFilter(
                                                resource.resourceType(),
                                                resource.resourceName(),
                                                resource.patternType(),
                                                acl.principal(),
                                                acl.host(),
                                                acl.operation(),
                                                acl.permissionType())
                                        .toAcl()))
                        .filter(Outcome::isOk)
                        .map(Outcome::value)
                        .toList());
    }

    static Outcome<Map<TopicPartition, OffsetCommit>> read(OffsetFetchResponse response) {
        if (response.errorCode() == ErrorCode.GROUP_ID_NOT_FOUND.kafkaCode()) {
            return Outcome.ok(Map.of()); // A share group, or one that has just been deleted.
        }
        var offsets = new LinkedHashMap<TopicPartition, OffsetCommit>();
        for (OffsetFetchResponse.OffsetFetchResponseTopic topic : response.topics()) {
            for (OffsetFetchResponse.OffsetFetchResponsePartition partition : topic.partitions()) {
                if (partition.errorCode() == ErrorCode.UNSTABLE_OFFSET_COMMIT.kafkaCode()) {
                    return SourceErrors.check(partition.errorCode()).refusal();
                }
                if (partition.errorCode() == 0 && partition.committedOffset() >= 0) {
                    offsets.put(
                            new TopicPartition(topic.name(), partition.partitionIndex()),
                            new OffsetCommit(
                                    partition.committedOffset(),
                                    partition.committedLeaderEpoch(),
                                    requireNonNullElse(partition.metadata(), "")));
                }
            }
        }
        return SourceErrors.check(response.errorCode()).map(ok -> offsets);
    }
}
