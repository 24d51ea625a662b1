package io.millrace.system.grpc;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.StatusException;
import io.grpc.stub.BlockingClientCall;
import io.millrace.v1.Boundary;
import io.millrace.v1.ConsumeRequest;
import io.millrace.v1.ConsumeRequest.Join;
import io.millrace.v1.ConsumeResponse;
import io.millrace.v1.ConsumeResponse.EventCase;
import io.millrace.v1.GroupServiceGrpc;
import io.millrace.v1.Member;
import io.millrace.v1.PartitionName;
import io.millrace.v1.PartitionNames;
import io.millrace.v1.PartitionOffset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * A Consume stream that is read only when the test asks. It fails the test if records come for a partition that is not
 * assigned.
 */
final class ConsumeStreamClient {
    final List<String> values = new ArrayList<>();
    final Map<PartitionName, Long> positions = new HashMap<>();
    final Set<PartitionName> reading = new HashSet<>();
    Member member;

    private final BlockingClientCall<ConsumeRequest, ConsumeResponse> call;

    ConsumeStreamClient(GrpcStubs stubs, int nodeId) {
        call = GroupServiceGrpc.newBlockingV2Stub(stubs.channel(nodeId))
                .withDeadlineAfter(60, TimeUnit.SECONDS)
                .consume();
    }

    static Join.Builder join(String group, String... topics) {
        return Join.newBuilder().setGroupId(group).addAllTopics(List.of(topics)).setStart(Boundary.BOUNDARY_EARLIEST);
    }

    static ConsumeStreamClient joined(GrpcStubs stubs, int nodeId, Join.Builder join) {
        return new ConsumeStreamClient(stubs, nodeId)
                .send(ConsumeRequest.newBuilder().setJoin(join));
    }

    ConsumeStreamClient send(ConsumeRequest.Builder request) {
        unchecked(() -> call.write(request.build()));
        return this;
    }

    /** Null at the end of the stream. */
    ConsumeResponse next() {
        ConsumeResponse response = unchecked(call::read);
        if (response != null) {
            take(response);
        }
        return response;
    }

    ConsumeResponse until(EventCase event) {
        ConsumeResponse response;
        do {
            response = next();
        } while (response.getEventCase() != event);
        return response;
    }

    ConsumeStreamClient untilItReads(int partitionCount) {
        while (member == null || reading.size() != partitionCount) {
            next();
        }
        return this;
    }

    List<String> untilValues(int count) {
        while (values.size() < count) {
            next();
        }
        return values;
    }

    ConsumeStreamClient commit(Collection<PartitionName> partitions) {
        var commit = ConsumeRequest.Commit.newBuilder();
        partitions.forEach(
                each -> commit.addOffsets(GrpcStubs.offset(each.getTopic(), each.getPartition(), positions.get(each))));
        return send(ConsumeRequest.newBuilder().setCommit(commit));
    }

    void commitAndRelease(PartitionNames revoked) {
        commit(revoked.getPartitionsList()).send(ConsumeRequest.newBuilder().setRelease(revoked));
    }

    /** Leaves the group, and returns the remaining responses. */
    List<ConsumeResponse> leave() {
        call.halfClose();
        return Stream.generate(this::next).takeWhile(Objects::nonNull).toList();
    }

    void cancel() {
        call.cancel("the test has gone", null);
    }

    private void take(ConsumeResponse response) {
        if (response.hasAssigned()) {
            member = response.getAssigned().getMember();
        }
        for (PartitionOffset start : response.getAssigned().getPartitionsList()) {
            PartitionName name = GrpcStubs.partition(start.getTopic(), start.getPartition());
            assertThat(reading.add(name)).as("%s is new", name).isTrue();
            positions.put(name, start.getOffset());
        }
        response.getRevoked().getPartitionsList().forEach(reading::remove);
        response.getLost().getPartitionsList().forEach(reading::remove);
        if (response.hasRecords()) {
            ConsumeResponse.Records records = response.getRecords();
            PartitionName name = GrpcStubs.partition(records.getTopic(), records.getPartition());
            assertThat(reading).contains(name);
            records.getRecordsList()
                    .forEach(record -> values.add(record.getValue().toStringUtf8()));
            positions.put(name, records.getNextOffset());
        }
    }

    static <T> T unchecked(Callable<T> step) {
        try {
            return step.call();
        } catch (StatusException e) {
            throw e.getStatus().asRuntimeException(e.getTrailers());
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
