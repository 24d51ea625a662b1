package io.millrace.kafka.apis.security;

import io.millrace.common.Outcome;
import io.millrace.core.security.AclAdmin;
import io.millrace.core.security.AclFilter;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.CreateAclsRequest;
import io.millrace.kafka.messages.CreateAclsResponse;
import io.millrace.kafka.messages.CreateAclsResponse.AclCreationResult;
import io.millrace.kafka.messages.DeleteAclsRequest;
import io.millrace.kafka.messages.DeleteAclsResponse;
import io.millrace.kafka.messages.DeleteAclsResponse.DeleteAclsFilterResult;
import io.millrace.kafka.messages.DeleteAclsResponse.DeleteAclsMatchingAcl;
import io.millrace.kafka.messages.DescribeAclsRequest;
import io.millrace.kafka.messages.DescribeAclsResponse;
import io.millrace.kafka.messages.DescribeAclsResponse.AclDescription;
import io.millrace.kafka.messages.DescribeAclsResponse.DescribeAclsResource;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.access.Acl;
import io.millrace.metadata.access.ResourcePattern;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Lists, creates and deletes ACLs. */
public final class AclHandlers {
    private final AclAdmin admin;

    public AclHandlers(AclAdmin admin) {
        this.admin = admin;
    }

    public void addTo(ApiTable table) {
        table.serveWhenShardHasTime(ApiKey.DESCRIBE_ACLS, DescribeAclsRequest::read, this::describe);
        table.serve(ApiKey.CREATE_ACLS, CreateAclsRequest::read, this::create);
        table.serve(ApiKey.DELETE_ACLS, DeleteAclsRequest::read, this::delete);
    }

    private CompletableFuture<KafkaResponse> describe(DescribeAclsRequest request, RequestContext context) {
        Outcome<List<Acl>> found = admin.list(
                context.permissions(),
                new AclFilter(
                        request.resourceTypeFilter(),
                        request.resourceNameFilter(),
                        request.patternTypeFilter(),
                        request.principalFilter(),
                        request.hostFilter(),
                        request.operation(),
                        request.permissionType()));
        var byPattern = new TreeMap<ResourcePattern, List<AclDescription>>();
        found.orElse(List.of())
                .forEach(acl -> byPattern
                        .computeIfAbsent(acl.pattern(), pattern -> new ArrayList<>())
                        .add(new AclDescription()
                                .principal(acl.principal())
                                .host(acl.host())
                                .operation(acl.operation().code())
                                .permissionType(AclFilter.permissionOf(acl))));
        return KafkaResponse.now(new DescribeAclsResponse()
                .errorCode(found.error().kafkaCode())
                .errorMessage(KafkaErrors.message(found))
                .resources(byPattern.entrySet().stream()
                        .map(each -> new DescribeAclsResource()
                                .resourceType(each.getKey().type().code())
                                .resourceName(each.getKey().name())
                                .patternType(AclFilter.patternTypeOf(each.getKey()))
                                .acls(each.getValue()))
                        .toList()));
    }

    private CompletableFuture<KafkaResponse> create(CreateAclsRequest request, RequestContext context) {
        List<Outcome<Acl>> wanted = request.creations().stream()
                .map(each -> new AclFilter(
                                each.resourceType(),
                                each.resourceName(),
                                each.resourcePatternType(),
                                each.principal(),
                                each.host(),
                                each.operation(),
                                each.permissionType())
                        .toAcl())
                .toList();
        List<Acl> valid =
                wanted.stream().filter(Outcome::isOk).map(Outcome::value).toList();
        return admin.create(context.permissions(), valid, ApiHandler.NO_TIMEOUT)
                .thenApply(created -> KafkaResponse.of(new CreateAclsResponse()
                        .results(wanted.stream()
                                .map(created::and)
                                .map(each -> new AclCreationResult()
                                        .errorCode(each.error().kafkaCode())
                                        .errorMessage(KafkaErrors.message(each)))
                                .toList())));
    }

    private CompletableFuture<KafkaResponse> delete(DeleteAclsRequest request, RequestContext context) {
        List<AclFilter> filters = request.filters().stream()
                .map(each -> new AclFilter(
                        each.resourceTypeFilter(),
                        each.resourceNameFilter(),
                        each.patternTypeFilter(),
                        each.principalFilter(),
                        each.hostFilter(),
                        each.operation(),
                        each.permissionType()))
                .toList();
        return admin.delete(context.permissions(), filters, ApiHandler.NO_TIMEOUT)
                .thenApply(outcome -> KafkaResponse.of(new DeleteAclsResponse()
                        .filterResults(IntStream.range(0, filters.size())
                                .mapToObj(i -> result(outcome.flatMap(results -> results.get(i))))
                                .toList())));
    }

    private static DeleteAclsFilterResult result(Outcome<List<Acl>> deleted) {
        return new DeleteAclsFilterResult()
                .errorCode(deleted.error().kafkaCode())
                .errorMessage(KafkaErrors.message(deleted))
                .matchingAcls(deleted.orElse(List.of()).stream()
                        .map(acl -> new DeleteAclsMatchingAcl()
                                .errorMessage(null)
                                .resourceType(acl.pattern().type().code())
                                .resourceName(acl.pattern().name())
                                .patternType(AclFilter.patternTypeOf(acl.pattern()))
                                .principal(acl.principal())
                                .host(acl.host())
                                .operation(acl.operation().code())
                                .permissionType(AclFilter.permissionOf(acl)))
                        .toList());
    }
}
