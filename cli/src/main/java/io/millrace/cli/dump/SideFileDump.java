package io.millrace.cli.dump;

import io.millrace.cli.common.Output;
import io.millrace.common.Uuids;
import io.millrace.storage.inspect.SideFileInspector;
import io.millrace.storage.producer.ActiveProducer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Prints the small files beside the segments, with Kafka's labels where it has the same field. */
final class SideFileDump {
    private SideFileDump() {}

    static void printIndex(Path file) throws IOException {
        SideFileInspector.Index index = SideFileInspector.index(file);
        for (SideFileInspector.IndexEntry entry : index.entries()) {
            Output.write("offset: " + entry.offset() + " position: " + entry.position() + "\n");
        }
        for (SideFileInspector.AbortedRange abort : index.aborts()) {
            Output.write("aborted producerId: " + abort.producerId() + " firstOffset: " + abort.firstOffset()
                    + " lastOffset: " + abort.markerOffset() + "\n");
        }
    }

    static void verifyIndex(Path file) throws IOException {
        List<String> mismatches = SideFileInspector.mismatches(file);
        if (!mismatches.isEmpty()) {
            DumpWarnings.print("Mismatches in :" + file);
            mismatches.forEach(each -> DumpWarnings.print("  " + each));
        }
    }

    static boolean checkIndex(Path file) throws IOException {
        List<String> mismatches = SideFileInspector.mismatches(file);
        if (mismatches.isEmpty()) {
            Output.write(file + " passed sanity check.\n");
        } else {
            DumpWarnings.print(file + " does not fit its segment. " + mismatches.get(0)
                    + ". To have it rebuilt, delete it while the node is down.");
        }
        return mismatches.isEmpty();
    }

    static void printSnapshot(Path file) throws IOException {
        for (ActiveProducer producer : SideFileInspector.producers(file)) {
            Output.write("producerId: " + producer.id()
                    + " producerEpoch: " + producer.epoch()
                    + " coordinatorEpoch: " + producer.coordinatorEpoch()
                    + " currentTxnFirstOffset: " + SegmentDump.optional(producer.transactionStartOffset())
                    + " lastTimestamp: " + producer.lastTimestamp()
                    + " lastSequence: " + producer.lastSequence() + "\n");
        }
    }

    static void printTopicId(Path file) throws IOException {
        Output.write("topicId: " + Uuids.format(SideFileInspector.topicId(file)) + "\n");
    }

    static void printCheckpoint(Path file) throws IOException {
        for (SideFileInspector.Checkpointed each : SideFileInspector.checkpoint(file)) {
            Output.write("partition: " + each.partition()
                    + " topicId: " + Uuids.format(each.topicId())
                    + " logStartOffset: " + each.startOffset()
                    + " flushPoint: " + each.flushPoint()
                    + " highWatermark: " + each.highWatermark() + "\n");
        }
    }
}
