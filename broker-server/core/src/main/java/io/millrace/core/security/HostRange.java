package io.millrace.core.security;

import io.millrace.metadata.access.ResourcePattern;
import io.netty.util.NetUtil;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/** Matches the host of an ACL: an IP address or a CIDR range. Host names are never resolved, so they match nobody. */
final class HostRange {
    private HostRange() {}

    static boolean isWellFormed(String range) {
        return !range.isEmpty() && (!range.contains("/") || prefixBits(range) >= 0);
    }

    static boolean contains(String range, String host) {
        if (range.equals(ResourcePattern.WILDCARD) || range.equals(host)) {
            return true;
        }
        byte[] network = network(range);
        byte[] address = NetUtil.createByteArrayFromIpAddressString(host);
        if (network == null || address == null || network.length != address.length) {
            return false;
        }
        int hostBits = Byte.SIZE * network.length - prefixBits(range);
        return new BigInteger(1, network).xor(new BigInteger(1, address)).bitLength() <= hostBits;
    }

    private static byte @Nullable [] network(String range) {
        return NetUtil.createByteArrayFromIpAddressString(range.split("/", 2)[0]);
    }

    /** The length of the network prefix; negative if the range is malformed. */
    private static int prefixBits(String range) {
        byte[] network = network(range);
        String[] parts = range.split("/", 2);
        if (network == null || (parts.length > 1 && !parts[1].matches("\\d{1,3}"))) {
            return -1;
        }
        int bits = parts.length > 1 ? Integer.parseInt(parts[1]) : Byte.SIZE * network.length;
        return bits <= Byte.SIZE * network.length ? bits : -1;
    }
}
