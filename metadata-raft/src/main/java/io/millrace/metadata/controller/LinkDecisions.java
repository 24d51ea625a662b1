package io.millrace.metadata.controller;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ClusterLink;
import io.millrace.metadata.image.LinkCodec;
import io.millrace.metadata.image.LinkRecord;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.ProducerIdRange;
import io.millrace.metadata.proto.ChangeLink;
import java.util.List;
import org.pcollections.TreePSet;

/** Creates, alters and deletes links, and routes the changes to their topics. */
final class LinkDecisions {
    private static final int MAX_LINKS = 16;

    private LinkDecisions() {}

    /** Gives false, and adds nothing to the draft, if another change of the link's settings came first. */
    static Outcome<Boolean> change(MetadataDraft draft, ChangeLink request, boolean repeated) {
        Outcome<ClusterLink> found = draft.image().links().withId(request.getLinkId());
        if (request.hasCreate()) {
            return found.isOk()
                    ? Outcome.ok(true)
                    : create(draft, request.getLinkId(), request.getCreate()).map(done -> true);
        }
        if (!found.isOk()) {
            return repeated && request.hasDelete() ? Outcome.ok(true) : found.refusal();
        }
        ClusterLink link = found.value();
        if (request.hasAlter() && isOvertaken(link, request.getAlter())) {
            return Outcome.ok(false);
        }
        Outcome<Done> outcome = switch (request.getKindCase()) {
            case ALTER -> put(draft, link.with(LinkCodec.load(request.getAlter().getWanted())));
            case SET_COPIED_ACLS ->
                put(draft, link.withCopiedAcls(request.getSetCopiedAcls().getFingerprintsList()));
            case DELETE -> delete(draft, link);
            case COPY_TOPIC -> LinkedTopicDecisions.copy(draft, link, request.getCopyTopic());
            case RAISE_EPOCHS -> LinkedTopicDecisions.raiseEpochs(draft, request.getRaiseEpochs());
            case HOLD -> PromotionDecisions.hold(draft, link, request.getHold());
            case RELEASE -> PromotionDecisions.release(draft, request.getRelease());
            case PROMOTE -> PromotionDecisions.promote(draft, link, request.getPromote());
            case CREATE, KIND_NOT_SET ->
                Outcome.refused(ErrorCode.UNSUPPORTED_VERSION, "The controller runs an older release.");
        };
        return outcome.map(done -> true);
    }

    private static boolean isOvertaken(ClusterLink link, ChangeLink.Alter alter) {
        return !link.settings().equals(LinkCodec.load(alter.getExpected()))
                && !link.settings().equals(LinkCodec.load(alter.getWanted()));
    }

    private static Outcome<Done> create(MetadataDraft draft, long id, ChangeLink.Create request) {
        ClusterImage image = draft.image();
        List<ClusterLink> others = image.links().all();
        if (image.links().named(request.getName()).isOk()) {
            return Outcome.refused(ErrorCode.DUPLICATE_RESOURCE, "Link '" + request.getName() + "' already exists.");
        }
        if (others.size() >= MAX_LINKS) {
            return Outcome.refused(ErrorCode.POLICY_VIOLATION, "A cluster has at most " + MAX_LINKS + " links.");
        }
        long legacyProducerIds = ProducerIdRange.isLegacy(image.nextProducerId())
                ? image.nextProducerId()
                : others.stream()
                        .mapToLong(ClusterLink::legacyProducerIds)
                        .max()
                        .orElse(0);
        var link = new ClusterLink(
                id,
                request.getName(),
                LinkCodec.load(request.getSettings()),
                request.getCreatedMs(),
                legacyProducerIds,
                TreePSet.empty(),
                TreePSet.empty());
        return draft.atomically(trial -> {
            trial.add(new MetadataRecord.ProducerIdsReserved(ProducerIdRange.nextInRange(image)));
            Outcome<Done> outcome = put(trial, link);
            for (ChangeLink.ReversedTopic topic : request.getReversedList()) {
                outcome = outcome.flatMap(done -> LinkedTopicDecisions.reverse(trial, link, topic));
            }
            return outcome;
        });
    }

    /** The link's topics stay, as after a forced promotion. */
    private static Outcome<Done> delete(MetadataDraft draft, ClusterLink link) {
        for (LinkedTopic linked : draft.image().links().topicsOf(link.id())) {
            if (linked.isCopy()) {
                PromotionDecisions.makeOwn(draft, linked);
            } else if (linked.holdsWrites()) {
                draft.add(new LinkRecord.TopicUnlinked(linked.topicId()));
            }
        }
        draft.add(new LinkRecord.LinkRemoved(link.id()));
        return Done.OK;
    }

    private static Outcome<Done> put(MetadataDraft draft, ClusterLink link) {
        draft.add(new LinkRecord.LinkChanged(link));
        return Done.OK;
    }
}
