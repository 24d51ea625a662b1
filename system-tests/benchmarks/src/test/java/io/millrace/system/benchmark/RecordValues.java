package io.millrace.system.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Values of one size that begin with their number. The number gives the rest, so that a reader can check it. */
final class RecordValues {
    private static final HexFormat HEX = HexFormat.of();
    private static final int NUMBER_DIGITS = 8;

    /** More than a batch holds, so that a codec never meets one twice. */
    private static final int DISTINCT_EVENTS = 4096;

    private final List<byte[]> fillings;

    private RecordValues(List<byte[]> fillings) {
        this.fillings = fillings;
    }

    static RecordValues random(int bytes) {
        var filling = new byte[bytes];
        new Random(1).nextBytes(filling);
        return new RecordValues(List.of(filling));
    }

    /** One line of JSON objects, cut to the size. It compresses as applications' events do. */
    static RecordValues json(int bytes) {
        var random = new Random(1);
        return new RecordValues(Stream.generate(() -> jsonLine(random, bytes))
                .limit(DISTINCT_EVENTS)
                .toList());
    }

    int bytes() {
        return fillings.get(0).length;
    }

    byte[] value(int number) {
        byte[] value = filling(number).clone();
        for (int digit = 0; digit < NUMBER_DIGITS; digit++) {
            value[digit] = (byte) HEX.toLowHexDigit(number >>> (4 * digit));
        }
        return value;
    }

    /** Throws unless the value is as it was written. */
    int numberOf(byte[] value) {
        int number = 0;
        for (int digit = 0; digit < NUMBER_DIGITS; digit++) {
            number |= HexFormat.fromHexDigit(value[digit]) << (4 * digit);
        }
        byte[] filling = filling(number);
        if (!Arrays.equals(value, NUMBER_DIGITS, value.length, filling, NUMBER_DIGITS, filling.length)) {
            throw new IllegalStateException("Record " + number + " has changed");
        }
        return number;
    }

    private byte[] filling(int number) {
        return fillings.get(number % fillings.size());
    }

    private static byte[] jsonLine(Random random, int bytes) {
        var line = new StringBuilder();
        while (line.length() < bytes) {
            line.append("{\"account\":" + random.nextInt(100_000) + ",\"path\":\"/cart/" + random.nextInt(1000)
                    + "\",\"paid\":true}");
        }
        return line.substring(0, bytes).getBytes(UTF_8);
    }
}
