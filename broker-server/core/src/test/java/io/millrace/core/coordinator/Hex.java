package io.millrace.core.coordinator;

import java.util.HexFormat;

/** Spells stored bytes out, field by field. */
public final class Hex {
    private Hex() {}

    public static byte[] bytes(String... fields) {
        return HexFormat.of().parseHex(String.join("", fields));
    }
}
