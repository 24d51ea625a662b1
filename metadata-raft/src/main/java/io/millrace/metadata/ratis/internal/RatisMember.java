package io.millrace.metadata.ratis.internal;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.ratis.proto.grpc.RaftServerProtocolServiceGrpc.RaftServerProtocolServiceBlockingStub;
import org.apache.ratis.proto.grpc.RaftServerProtocolServiceGrpc.RaftServerProtocolServiceStub;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.thirdparty.io.grpc.ManagedChannel;
import org.apache.ratis.util.Timestamp;
import org.apache.ratis.util.function.CheckedFunction;
import org.jspecify.annotations.Nullable;

/**
 * Every non-public member of Ratis that Millrace uses. No other class of this module may use reflection, and {@code
 * RatisMemberTest} checks that and resolves each constant, so a Ratis upgrade that changes a member fails the build.
 */
@SuppressWarnings("ImmutableEnumChecker") // The lookups capture only names and classes.
enum RatisMember {
    SERVER_ROLE(field("server.impl.RaftServerImpl", "role", Object.class)),
    SERVER_STATE(field("server.impl.RaftServerImpl", "state", Object.class)),
    CHANGE_TO_CANDIDATE(method("server.impl.RaftServerImpl", "changeToCandidate", boolean.class)),
    SET_LEADER(method("server.impl.ServerState", "setLeader", RaftPeerId.class, Object.class)),
    FOLLOWER_STATE(field("server.impl.RoleInfo", "followerState", AtomicReference.class)),
    SHUTDOWN_FOLLOWER_STATE(method("server.impl.RoleInfo", "shutdownFollowerState")),
    LAST_RPC_TIME(field("server.impl.FollowerState", "lastRpcTime", Timestamp.class)),

    PROXIES_BY_PEER(field("util.PeerProxyMap", "peers", Map.class)),
    PROXY_RESET_LOCK(field("util.PeerProxyMap", "resetLock", Object.class)),
    PROXY_FACTORY(field("util.PeerProxyMap", "createProxy", CheckedFunction.class)),
    PROXY_PEER(field("util.PeerProxyMap$PeerAndProxy", "peer", RaftPeer.class)),

    CHANNEL(field("grpc.server.GrpcServerProtocolClient", "channel", ManagedChannel.class)),
    HEARTBEAT_CHANNEL(field("grpc.server.GrpcServerProtocolClient", "hbChannel", ManagedChannel.class)),
    BLOCKING_STUB(
            field("grpc.server.GrpcServerProtocolClient", "blockingStub", RaftServerProtocolServiceBlockingStub.class)),
    ASYNC_STUB(field("grpc.server.GrpcServerProtocolClient", "asyncStub", RaftServerProtocolServiceStub.class)),
    HEARTBEAT_STUB(field("grpc.server.GrpcServerProtocolClient", "hbAsyncStub", RaftServerProtocolServiceStub.class)),

    VOTE_FILE_HOLDER(field("server.storage.RaftStorageImpl", "metaFile", Object.class)),
    VOTE_FILE(field("server.storage.RaftStorageImpl$MetaFile", "ref", AtomicReference.class));

    private interface Lookup {
        AccessibleObject find() throws ReflectiveOperationException;
    }

    private final Lookup lookup;

    RatisMember(Lookup lookup) {
        this.lookup = lookup;
    }

    Object get(Object owner) {
        try {
            return requireNonNull(((Field) resolve()).get(owner));
        } catch (IllegalAccessException e) {
            throw unusable(e);
        }
    }

    /** Works on final fields too. */
    void set(Object owner, Object value) {
        try {
            ((Field) resolve()).set(owner, value);
        } catch (IllegalAccessException e) {
            throw unusable(e);
        }
    }

    void invoke(Object owner, @Nullable Object... arguments) {
        var method = (Method) resolve();
        try {
            method.invoke(owner, arguments);
        } catch (InvocationTargetException e) {
            throw new IllegalStateException("Ratis failed in " + method.getName(), e.getCause());
        } catch (IllegalAccessException e) {
            throw unusable(e);
        }
    }

    /** Throws {@link LinkageError} unless Ratis has the member, with the expected types. */
    AccessibleObject resolve() {
        try {
            AccessibleObject member = lookup.find();
            member.setAccessible(true);
            return member;
        } catch (ReflectiveOperationException e) {
            throw unusable(e);
        }
    }

    private LinkageError unusable(ReflectiveOperationException cause) {
        return new LinkageError("This release of Ratis does not have " + this + ": " + cause, cause);
    }

    private static Lookup field(String owner, String name, Class<?> type) {
        return () -> {
            Field field = ratisClass(owner).getDeclaredField(name);
            if (!type.isAssignableFrom(field.getType())) {
                throw new NoSuchFieldException(field + " is not a " + type.getName());
            }
            return field;
        };
    }

    private static Lookup method(String owner, String name, Class<?>... parameters) {
        return () -> ratisClass(owner).getDeclaredMethod(name, parameters);
    }

    private static Class<?> ratisClass(String name) throws ClassNotFoundException {
        return Class.forName("org.apache.ratis." + name);
    }
}
