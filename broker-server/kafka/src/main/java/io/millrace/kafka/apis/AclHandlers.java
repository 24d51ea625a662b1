package io.millrace.kafka.apis;

import io.millrace.core.security.AclAdmin;
import io.millrace.core.security.AclFilter;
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
import io.millrace.metadata.Outcome;
import io.millrace.metadata.access.Acl;
import io.millrace.metadata.access.ResourcePattern;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Lists, creates and deletes ACLs. */
final class AclHandlers {
    private final AclAdmin admin;

    AclHandlers(AclAdmin admin) {
        this.admin = admin;
    }

    CompletableFuture<Reply> describe(DescribeAclsRequest request, Call call) {
        Outcome<List<Acl>> found = admin.list(
                call.rights(),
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
        return Reply.now(new DescribeAclsResponse()
                .errorCode(found.error().kafkaCode())
                .errorMessage(Errors.message(found))
                .resources(byPattern.entrySet().stream()
                        .map(each -> new DescribeAclsResource()
                                .resourceType(each.getKey().type().code())
                                .resourceName(each.getKey().name())
                                .patternType(AclFilter.patternTypeOf(each.getKey()))
                                .acls(each.getValue()))
                        .toList()));
    }

    CompletableFuture<Reply> create(CreateAclsRequest request, Call call) {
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
        return admin.create(call.rights(), valid, Handler.DEFAULT_TIMEOUT_MS)
                .thenApply(created -> Reply.of(new CreateAclsResponse()
                        .results(wanted.stream()
                                .map(created::and)
                                .map(each -> new AclCreationResult()
                                        .errorCode(each.error().kafkaCode())
                                        .errorMessage(Errors.message(each)))
                                .toList())));
    }

    CompletableFuture<Reply> delete(DeleteAclsRequest request, Call call) {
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
        return admin.delete(call.rights(), filters, Handler.DEFAULT_TIMEOUT_MS)
                .thenApply(outcome -> Reply.of(new DeleteAclsResponse()
                        .filterResults(IntStream.range(0, filters.size())
                                .mapToObj(i -> result(outcome.flatMap(results -> results.get(i))))
                                .toList())));
    }

    private static DeleteAclsFilterResult result(Outcome<List<Acl>> deleted) {
        return new DeleteAclsFilterResult()
                .errorCode(deleted.error().kafkaCode())
                .errorMessage(Errors.message(deleted))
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
