package io.millrace.metadata.controller;

import static io.millrace.metadata.features.KafkaFeature.TRANSACTION_VERSION;
import static io.millrace.metadata.features.NodeRelease.CURRENT;
import static io.millrace.metadata.features.NodeRelease.UNANNOUNCED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.features.UpgradeStatus;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataRecord.FeatureChanged;
import io.millrace.metadata.image.MetadataRecord.LevelFinalized;
import io.millrace.metadata.image.MetadataRecord.ProducerIdsReserved;
import io.millrace.metadata.proto.UpdateFeatures;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FeatureDecisionsTest {
    private static final NodeRelease NEXT = new NodeRelease("0.3.0", 2, 3);

    private final MetadataDraft draft = new MetadataDraft(ClusterImage.EMPTY);

    @Test
    void finalizingNamesEachNodeThatIsOldOrSilentAndChangesNothing() {
        Outcome<Done> outcome = FeatureDecisions.finalizeUpgrade(draft, status(CURRENT, UNANNOUNCED, null, CURRENT));

        assertThat(outcome.error()).isEqualTo(ErrorCode.INVALID_UPDATE_VERSION);
        assertThat(outcome.message())
                .contains("Node 2 runs release 0.1.0", "Node 3 is down or silent")
                .doesNotContain("Node 1", "Node 4");
        assertThat(draft.size()).isZero();
    }

    @Test
    void finalizingWaitsForAVoterThatIsBeingAdded() {
        var adding = new UpgradeStatus(1, 1, status(CURRENT).members(), true);

        assertThat(FeatureDecisions.finalizeUpgrade(draft, adding).message()).contains("A voter is being added");
        assertThat(draft.size()).isZero();
    }

    @Test
    void finalizingAgainSucceedsEvenWhileANodeIsDown() {
        assertThat(FeatureDecisions.finalizeUpgrade(draft, status(CURRENT, CURRENT))
                        .isOk())
                .isTrue();
        assertThat(FeatureDecisions.finalizeUpgrade(draft, status(CURRENT, null))
                        .isOk())
                .isTrue();

        assertThat(draft.toChange().records()).containsExactly(new LevelFinalized(2));
    }

    @Test
    void theNextUpgradeIsNotFinalizedByAControllerOfThisRelease() {
        draft.add(new LevelFinalized(2));

        assertThat(FeatureDecisions.finalizeUpgrade(draft, status(CURRENT, NEXT))
                        .message())
                .contains("stays at feature level 2", "Node 1 runs " + CURRENT);
    }

    @Test
    void aNodeIsRefusedOnEitherSideOfItsRange() {
        assertThat(NEXT.reasonToRefuse("broker 7", 1)).get().asString().contains("broker 7", "one release at a time");
        assertThat(NEXT.reasonToRefuse("broker 7", 2)).isEmpty();
        assertThat(NEXT.reasonToRefuse("broker 7", 3)).isEmpty();
        assertThat(NEXT.reasonToRefuse("broker 7", 4)).get().asString().contains("broker 7", "upgrade that node");
    }

    @Test
    void aNewClusterGetsItsFeaturesOnlyIfEveryFounderSupportsThem() {
        FinalizedFeatures wanted = FinalizedFeatures.NEWEST.with(TRANSACTION_VERSION, 1);

        FeatureDecisions.initialize(draft, wanted, status(CURRENT, UNANNOUNCED));
        FeatureDecisions.initialize(draft, wanted, status(CURRENT, null));
        assertThat(draft.size()).isZero();

        FeatureDecisions.initialize(draft, wanted, status(CURRENT, CURRENT));
        assertThat(draft.image().features()).isEqualTo(wanted);
    }

    @Test
    void loweringAFeatureNeedsLevel2WhichTheSameRequestMayFinalize() {
        var lower = item("transaction.version", 1, true);

        assertThat(update(lower).message()).contains("transaction.version", "millrace upgrade finalize");
        assertThat(update(lower, item("metadata.version", 33, false)).isOk()).isTrue();
        assertThat(draft.toChange().records())
                .containsExactly(new LevelFinalized(2), new FeatureChanged(TRANSACTION_VERSION, 1));
    }

    @Test
    void oneRefusedUpdateUndoesTheOthers() {
        assertThat(update(item("metadata.version", 33, false), item("transaction.version", 3, false))
                        .isOk())
                .isFalse();
        assertThat(draft.size()).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "metadata.version, 32, true, Unsupported metadata.version downgrade from 33 to 32",
        "metadata.version, 34, false, only supports versions 32-33",
        "metadata.version, 0, true, only supports versions 32-33",
        "transaction.version, 0, false, without setting the upgrade type",
        "transaction.version, 2, true, downgrade to a newer version",
        "transaction.version, -1, true, only supports versions 0-2",
        "group.version, 0, true, only supports versions 1-1",
        "streams.version, 1, false, 'metadata.version, share.version, transaction.version'"
    })
    void aBadUpdateChangesNothingAndSaysWhy(String name, int level, boolean downgrade, String reason) {
        draft.add(new LevelFinalized(2));
        draft.add(new FeatureChanged(TRANSACTION_VERSION, 1));

        Outcome<Done> outcome = update(item(name, level, downgrade));

        assertThat(outcome.error()).isEqualTo(ErrorCode.INVALID_UPDATE_VERSION);
        assertThat(outcome.message()).contains(reason);
        assertThat(draft.size()).isEqualTo(2);
    }

    @Test
    void aDecisionThatForgetsTheGateIsUndoneAndRefused() {
        draft.add(new ProducerIdsReserved(1));
        ClusterImage before = draft.image();

        Outcome<Done> outcome = draft.withinLevel(() -> {
            draft.add(new ProducerIdsReserved(2));
            draft.add(new FeatureChanged(TRANSACTION_VERSION, 1));
            return Done.OK;
        });

        assertThat(outcome.error()).isEqualTo(ErrorCode.UNSUPPORTED_VERSION);
        assertThat(outcome.message()).contains("FeatureChanged", "level 2", "millrace upgrade finalize");
        assertThat(draft.image()).isSameAs(before);
        assertThat(draft.weight()).isOne();
        assertThatThrownBy(() -> draft.add(new FeatureChanged(TRANSACTION_VERSION, 1)))
                .hasMessage(outcome.message());
        assertThat(draft.toChange().records()).containsExactly(new ProducerIdsReserved(1));
    }

    private Outcome<Done> update(UpdateFeatures.Item... items) {
        return FeatureDecisions.update(
                draft, UpdateFeatures.newBuilder().addAllItems(List.of(items)).build(), status(CURRENT));
    }

    private static UpdateFeatures.Item item(String name, int level, boolean downgrade) {
        return UpdateFeatures.Item.newBuilder()
                .setName(name)
                .setLevel(level)
                .setDowngrade(downgrade)
                .build();
    }

    /** Nodes from id 1 on, of which the first is the active controller. */
    private UpgradeStatus status(NodeRelease... releases) {
        List<Integer> ids = IntStream.rangeClosed(1, releases.length).boxed().toList();
        return new UpgradeStatus(
                draft.image().features().level(), 1, UpgradeStatus.membersOf(ids, ids, id -> releases[id - 1]), false);
    }
}
