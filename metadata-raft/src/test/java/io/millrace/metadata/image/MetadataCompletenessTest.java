package io.millrace.metadata.image;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.common.Address;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.access.Acl;
import io.millrace.metadata.access.AclOperation;
import io.millrace.metadata.access.AclSet;
import io.millrace.metadata.access.QuotaEntity;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.access.ResourcePattern;
import io.millrace.metadata.access.ResourceType;
import io.millrace.metadata.access.ScramUser;
import io.millrace.metadata.features.FeatureLevel;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.features.KafkaFeature;
import io.millrace.metadata.image.MetadataRecord.BrokerChanged;
import io.millrace.metadata.image.MetadataRecord.BrokerRemoved;
import io.millrace.metadata.image.MetadataRecord.ConfigsChanged;
import io.millrace.metadata.image.MetadataRecord.ControllerElected;
import io.millrace.metadata.image.MetadataRecord.PartitionChanged;
import io.millrace.metadata.image.MetadataRecord.ProducerIdsReserved;
import io.millrace.metadata.image.MetadataRecord.RebalanceStateChanged;
import io.millrace.metadata.image.MetadataRecord.TopicCreated;
import io.millrace.metadata.image.MetadataRecord.TopicDeleted;
import io.millrace.metadata.proto.StoredBroker;
import io.millrace.metadata.proto.StoredEvening;
import io.millrace.metadata.proto.StoredLinkedTopic;
import io.millrace.metadata.proto.StoredMove;
import io.millrace.metadata.proto.StoredQuota;
import io.millrace.metadata.proto.StoredRecord;
import io.millrace.metadata.proto.StoredResource;
import io.millrace.security.SaslMechanism;
import io.millrace.security.ScramCredential;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.pcollections.TreePSet;

/**
 * Fails if a kind of record, a field of a record or a field of the image is missing from the codec, from replay, from
 * the copy of an image or from its snapshot. Kinds and fields are found by reflection, so a new one fails here until
 * {@link #SAMPLES} sets it.
 */
class MetadataCompletenessTest {
    private static final UUID KEPT = new UUID(1, 2);
    private static final UUID DELETED = new UUID(3, 4);

    /** Valid in this order. Fields of one type have different values, so that a swap shows too. */
    private static final List<MetadataRecord> SAMPLES = List.of(
            new MetadataRecord.LevelFinalized(2),
            new MetadataRecord.FeatureChanged(KafkaFeature.TRANSACTION_VERSION, 1),
            new ControllerElected(1, 2, 3),
            new BrokerChanged(broker(1)),
            new BrokerChanged(broker(2)),
            new BrokerRemoved(2),
            new RebalanceStateChanged(RebalanceState.REQUESTED),
            new TopicCreated(KEPT, "kept", Map.of("retention.ms", "1")),
            new TopicCreated(DELETED, "deleted", Map.of()),
            new PartitionChanged(new PartitionId(KEPT, 0), partition(null)),
            new PartitionChanged(new PartitionId(DELETED, 0), partition(null)),
            new PartitionChanged(
                    new PartitionId(KEPT, 1),
                    partition(new PartitionReassignment(
                            List.of(1, 2), List.of(3, 4), PartitionReassignment.Cause.DRAIN))),
            new TopicDeleted(DELETED),
            new RemoteRecord.RemoteLogChanged(
                    new PartitionId(KEPT, 1),
                    1,
                    12,
                    true,
                    15,
                    2,
                    3,
                    List.of(new RemoteSegment(10, 20, 11, 4, 5, 6, 7, 8, 9, 13, true))),
            new RemoteRecord.StoreClaimChanged(new StoreClaim(1, 2, true)),
            new RemoteRecord.BackupsChanged(
                    new BackupState(true, 5, true, 6, "problem", List.of(new BackupState.Cut(1, 2, 3, 4, true)))),
            new RemoteRecord.RestoreChanged(new RestoreState(
                    1, "s3://bucket", "source", 2, List.of("kept"), 3, TreePSet.singleton(KEPT), true)),
            new LinkRecord.LinkChanged(link(1, "kept")),
            new LinkRecord.LinkChanged(link(2, "removed")),
            new LinkRecord.LinkRemoved(2),
            new LinkRecord.TopicLinked(new LinkedTopic(KEPT, 1, new UUID(7, 8), LinkedTopic.State.REPLACING, 9, 10)),
            new LinkRecord.TopicUnlinked(KEPT),
            new LinkRecord.TopicLinked(new LinkedTopic(KEPT, 1, new UUID(7, 8), LinkedTopic.State.PROMOTING, 11, 12)),
            new ConfigsChanged(ConfigResource.topic("kept"), Map.of("flush.messages", "1"), 11),
            new ConfigsChanged(ConfigResource.group("group"), Map.of("consumer.session.timeout.ms", "50000"), 0),
            new ProducerIdsReserved(1000),
            new AccessRecord.AclChanged(
                    new Acl(
                            new ResourcePattern(ResourceType.GROUP, true, "orders"),
                            "User:a",
                            "::1",
                            AclOperation.READ,
                            true),
                    true),
            new AccessRecord.CredentialChanged(
                    new ScramUser("a", SaslMechanism.SCRAM_SHA_512),
                    new ScramCredential(new byte[] {1}, 4096, new byte[] {2}, new byte[] {3})),
            new AccessRecord.QuotaChanged(
                    new QuotaEntity(QuotaEntity.Part.of("a"), QuotaEntity.Part.of("client")), QuotaKind.PRODUCE, 1024));

    private static final MetadataChange ALL_SAMPLES = new MetadataChange(0, SAMPLES);

    private final ClusterImage full = ClusterImage.EMPTY.apply(ALL_SAMPLES);

    @Test
    void theSamplesHaveEveryKindOfRecordAndOfStoredRecord() {
        assertThat(SAMPLES.stream().<Class<?>>map(Object::getClass))
                .containsAll(kindsOf(MetadataRecord.class).toList());
        assertThat(SAMPLES.stream()
                        .map(record -> MetadataRecordEncoder.encode(record).getKindCase()))
                .hasSameElementsAs(EnumSet.complementOf(EnumSet.of(StoredRecord.KindCase.KIND_NOT_SET)));
    }

    @Test
    void theSamplesSetEveryFieldOfEveryRecord() {
        var isSet = new TreeMap<String, Boolean>();
        SAMPLES.forEach(record -> findSetFields(record, isSet));

        assertThat(isSet)
                .containsKey("Partition.elr")
                .allSatisfy((field, set) ->
                        assertThat(set).as("whether a sample sets %s", field).isTrue());
    }

    @Test
    void theSamplesSetEveryFieldOfTheImage() {
        Map<String, Object> empty = stateOf(ClusterImage.EMPTY);

        assertThat(stateOf(full))
                .containsKey("AccessImage.quotas")
                .allSatisfy((field, value) -> assertThat(value).as(field).isNotEqualTo(empty.get(field)));
    }

    @Test
    void everyRecordSurvivesTheCodec() {
        assertThat(MetadataCodec.decode(MetadataCodec.encode(ALL_SAMPLES))).isEqualTo(ALL_SAMPLES);
    }

    @Test
    void everyRecordChangesTheImageAndOneAtATimeGivesTheSameImage() {
        ClusterImage image = ClusterImage.EMPTY;
        for (MetadataRecord record : SAMPLES) {
            Map<String, Object> before = stateOf(image);
            image = image.apply(new MetadataChange(image.version(), List.of(record)));
            before.replace("ClusterImage.version", image.version());

            assertThat(stateOf(image)).as("the image after %s", record).isNotEqualTo(before);
        }
        assertThat(stateOf(image)).isEqualTo(stateOf(full));
    }

    @Test
    void everyFieldOfTheImageSurvivesACopy() {
        ClusterImage copy = full.apply(new MetadataChange(full.version(), List.of()));

        assertThat(stateOf(copy)).containsExactlyEntriesOf(stateOf(full));
    }

    @Test
    void everyFieldOfTheImageSurvivesASnapshot() {
        ClusterImage restored = MetadataCodec.decodeSnapshot(MetadataCodec.encodeSnapshot(full));

        assertThat(stateOf(restored)).containsExactlyEntriesOf(stateOf(full));
    }

    @Test
    void onlyTheKindsThatTheFirstReleaseReadsAreAllowedAtLevel1() {
        assertThat(SAMPLES)
                .filteredOn(record -> !(record instanceof MetadataRecord.LevelFinalized))
                .allSatisfy(record -> assertThat(record.requiredLevel() == FeatureLevel.V1)
                        .as("whether %s is allowed at level 1", record)
                        .isEqualTo(isKindOfLevel1(record)));
    }

    @Test
    void aSnapshotAtLevel1HoldsOnlyKindsThatTheFirstReleaseReads() {
        List<MetadataRecord> old = SAMPLES.stream()
                .filter(MetadataCompletenessTest::isKindOfLevel1)
                .toList();

        assertThat(ClusterImage.EMPTY.apply(new MetadataChange(0, old)).toRecords())
                .allMatch(MetadataCompletenessTest::isKindOfLevel1);
    }

    @Test
    void aSnapshotOfAHigherLevelIsRefusedByItsLevel() {
        int next = FeatureLevel.NEWEST + 1;
        ClusterImage newer =
                full.apply(new MetadataChange(full.version(), List.of(new MetadataRecord.LevelFinalized(next))));

        assertThat(newer.toRecords()).startsWith(new MetadataRecord.LevelFinalized(next));
        assertThatThrownBy(() -> MetadataCodec.decodeSnapshot(MetadataCodec.encodeSnapshot(newer)))
                .hasMessageContaining("the cluster is at feature level " + next + "; upgrade that node");
    }

    @Test
    void enumsThatAreStoredByNameHaveTheSameConstantsAsTheirStoredForms() {
        assertSameNames(RegisteredBroker.State.values(), StoredBroker.State.values());
        assertSameNames(RebalanceState.values(), StoredEvening.values());
        assertSameNames(PartitionReassignment.Cause.values(), StoredMove.Cause.values());
        assertSameNames(ConfigResource.Type.values(), StoredResource.Type.values());
        assertSameNames(QuotaKind.values(), StoredQuota.Kind.values());
        assertSameNames(LinkedTopic.State.values(), StoredLinkedTopic.State.values());
    }

    private static boolean isKindOfLevel1(MetadataRecord record) {
        if (record instanceof MetadataRecord.BrokerChanged changed
                && changed.broker().cordoned()) {
            return false;
        }
        return MetadataRecordEncoder.encode(record).getKindCase().getNumber() <= StoredRecord.QUOTA_FIELD_NUMBER;
    }

    private static void assertSameNames(Enum<?>[] constants, Enum<?>[] stored) {
        assertThat(Stream.of(stored).map(Enum::name).filter(name -> !name.equals("UNRECOGNIZED")))
                .hasSameElementsAs(Stream.of(constants).map(Enum::name).toList());
    }

    private static Stream<Class<?>> kindsOf(Class<?> type) {
        return type.isSealed()
                ? Stream.of(type.getPermittedSubclasses()).flatMap(MetadataCompletenessTest::kindsOf)
                : Stream.of(type);
    }

    private static void findSetFields(Object record, Map<String, Boolean> isSet) {
        fieldsOf(record).forEach((field, value) -> {
            isSet.merge(field, !isDefault(value), Boolean::logicalOr);
            if (value instanceof Record) {
                findSetFields(value, isSet);
            } else if (value instanceof List<?> items) {
                items.stream().filter(Record.class::isInstance).forEach(item -> findSetFields(item, isSet));
            }
        });
    }

    /** Whether a codec that forgot the field might produce this value anyway. */
    private static boolean isDefault(Object value) {
        return value == null
                || value.equals(false)
                || value.equals("")
                || (value instanceof Number number && number.longValue() == 0)
                || (value instanceof Enum<?> constant
                        && constant.equals(constant.getDeclaringClass().getEnumConstants()[0]))
                || (value instanceof Collection<?> items && items.isEmpty())
                || (value instanceof Map<?, ?> entries && entries.isEmpty());
    }

    /** The image's fields by name, with those of its parts in place of the parts. */
    private static Map<String, Object> stateOf(Object image) {
        var state = new TreeMap<String, Object>();
        fieldsOf(image).forEach((field, value) -> {
            if (value instanceof AccessImage
                    || value instanceof RemoteImage
                    || value instanceof LinkImage
                    || value instanceof FinalizedFeatures
                    || value instanceof AclSet) {
                state.putAll(stateOf(value));
            } else {
                state.put(field, value);
            }
        });
        return state;
    }

    private static Map<String, Object> fieldsOf(Object owner) {
        var values = new TreeMap<String, Object>();
        for (Field field : owner.getClass().getDeclaredFields()) {
            if (!Modifier.isStatic(field.getModifiers())) {
                field.setAccessible(true);
                try {
                    values.put(owner.getClass().getSimpleName() + "." + field.getName(), field.get(owner));
                } catch (IllegalAccessException e) {
                    throw new LinkageError(field.toString(), e);
                }
            }
        }
        return values;
    }

    private static ClusterLink link(long id, String name) {
        var source = new SourceAccess(List.of(new Address("source", 9093)), Map.of("security.protocol", "SSL"));
        // The two links differ in their flags, so that a swap of those shows.
        return new ClusterLink(
                id,
                name,
                new LinkSettings(source, "orders.*", 3, id == 1, id == 2),
                4,
                5,
                TreePSet.singleton("promoted"),
                TreePSet.singleton(6L));
    }

    private static RegisteredBroker broker(int id) {
        var registration = new BrokerRegistration(
                id,
                new UUID(5, id),
                Set.of(new UUID(6, id)),
                "rack",
                Map.of("INTERNAL", new Address("host", 9092)),
                "INTERNAL",
                4,
                3,
                true,
                5000);
        return new RegisteredBroker(registration, 7, RegisteredBroker.State.ACTIVE, true, id == 1);
    }

    private static Partition partition(PartitionReassignment reassignment) {
        return new Partition(
                List.of(1, 2, 3, 4), List.of(1), List.of(2), List.of(1, 2, 3), 1, 5, 6, 2, true, reassignment);
    }
}
