package io.millrace.kafka.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.millrace.kafka.messages.ApiKey;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.protocol.types.Schema;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Checks every version of every generated message against kafka-clients. */
class CodecTest {
    private record Layout(Class<? extends ApiMessage> theirs, Schema schema, short version) {
        String name() {
            return theirs.getSimpleName().replaceFirst("Data$", "");
        }

        ApiMessage readTheirs(byte[] bytes) throws ReflectiveOperationException {
            ApiMessage message = theirs.getConstructor().newInstance();
            message.read(new ByteBufferAccessor(ByteBuffer.wrap(bytes)), version);
            return message;
        }

        Message readOurs(byte[] bytes) throws Throwable {
            try {
                return (Message) Class.forName("io.millrace.kafka.messages." + name())
                        .getMethod("read", WireReader.class, int.class)
                        .invoke(null, new WireReader(ByteBuffer.wrap(bytes)), version);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }

        @Override
        public String toString() {
            return name() + " v" + version;
        }
    }

    private static final List<Layout> LAYOUTS = layouts();

    @Example
    void versionRangesAreKafkas() {
        for (ApiKey key : ApiKey.values()) {
            ApiMessageType theirs = ApiMessageType.fromApiKey(key.id());
            assertThat(key.minVersion()).as("%s", key).isEqualTo(theirs.lowestSupportedVersion());
            assertThat(key.maxVersion()).as("%s", key).isEqualTo(theirs.highestSupportedVersion(false));
            for (short version = key.minVersion(); version <= key.maxVersion(); version++) {
                assertThat(key.isFlexible(version)).isEqualTo(theirs.requestHeaderVersion(version) == 2);
            }
        }
    }

    @Property(tries = 60, seed = "1")
    void bothSidesReadTheSameValuesAndWriteTheSameBytes(@ForAll long seed) throws Throwable {
        var messages = new RandomMessages(new Random(seed));
        for (Layout layout : LAYOUTS) {
            ApiMessage theirs = layout.readTheirs(messages.encode(layout.schema()));
            byte[] bytes = remaining(
                    MessageUtil.toByteBufferAccessor(theirs, layout.version()).buffer());
            Message ours = layout.readOurs(bytes);

            assertSameValue(layout.toString(), ours, layout.readTheirs(bytes));
            assertThat(write(ours, layout.version())).as("%s", layout).isEqualTo(bytes);
        }
    }

    @Property(tries = 60, seed = "2")
    void damagedBytesAreReadOrRefusedAndCutOnesRefused(@ForAll long seed) {
        var random = new Random(seed);
        for (Layout layout : LAYOUTS) {
            byte[] bytes = new RandomMessages(random).encode(layout.schema());
            if (bytes.length == 0) {
                continue;
            }
            byte[] cut = Arrays.copyOf(bytes, random.nextInt(bytes.length));
            assertThat(catchThrowable(() -> layout.readOurs(cut)))
                    .as("%s", layout)
                    .isInstanceOf(ProtocolException.class);

            bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
            Throwable refusal = catchThrowable(() -> layout.readOurs(bytes));
            if (refusal != null) {
                assertThat(refusal).as("%s", layout).isInstanceOf(ProtocolException.class);
            }
        }
    }

    private static void assertSameValue(String path, Object ours, Object theirs) throws ReflectiveOperationException {
        if (ours instanceof Message) {
            for (Method getter : ours.getClass().getDeclaredMethods()) {
                if (getter.getParameterCount() == 0) {
                    Object theirValue =
                            theirs.getClass().getMethod(getter.getName()).invoke(theirs);
                    assertSameValue(path + "." + getter.getName(), getter.invoke(ours), theirValue);
                }
            }
        } else if (ours instanceof List<?> elements) {
            var theirElements = new ArrayList<Object>();
            ((Iterable<?>) theirs).forEach(theirElements::add);
            assertThat(elements).as(path).hasSameSizeAs(theirElements);
            for (int i = 0; i < elements.size(); i++) {
                assertSameValue(path, elements.get(i), theirElements.get(i));
            }
        } else if (ours == null && theirs instanceof org.apache.kafka.common.protocol.Message absent) {
            assertThat(absent)
                    .as(path)
                    .isEqualTo(absent.getClass().getConstructor().newInstance());
        } else {
            assertThat(plain(ours)).as(path).isEqualTo(plain(theirs));
        }
    }

    private static Object plain(Object value) {
        if (value instanceof Uuid id) {
            return new UUID(id.getMostSignificantBits(), id.getLeastSignificantBits());
        }
        if (value instanceof MemoryRecords records) {
            return remaining(records.buffer());
        }
        return value instanceof ByteBuffer bytes ? remaining(bytes) : value;
    }

    private static byte[] write(Message message, int version) {
        var out = new WireWriter(Unpooled.buffer());
        message.write(out, version);
        ByteBuf frame = Unpooled.wrappedBuffer(out.finish(Unpooled::wrappedBuffer).stream()
                .map(ByteBuf.class::cast)
                .toList()
                .toArray(ByteBuf[]::new));
        assertThat(frame.readInt()).isEqualTo(frame.readableBytes());
        return ByteBufUtil.getBytes(frame);
    }

    private static byte[] remaining(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        return bytes;
    }

    private static List<Layout> layouts() {
        var layouts = new ArrayList<Layout>();
        add(layouts, new RequestHeaderData(), RequestHeaderData.SCHEMAS);
        add(layouts, new ResponseHeaderData(), ResponseHeaderData.SCHEMAS);
        for (ApiKey key : ApiKey.values()) {
            ApiMessageType type = ApiMessageType.fromApiKey(key.id());
            add(layouts, type.newRequest(), type.requestSchemas());
            add(layouts, type.newResponse(), type.responseSchemas());
        }
        return layouts;
    }

    private static void add(List<Layout> layouts, ApiMessage message, Schema[] schemas) {
        for (short version = message.lowestSupportedVersion();
                version <= message.highestSupportedVersion();
                version++) {
            layouts.add(new Layout(message.getClass(), schemas[version], version));
        }
    }
}
