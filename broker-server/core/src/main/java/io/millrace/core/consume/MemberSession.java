package io.millrace.core.consume;

import com.google.protobuf.Message;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.CountedRequest;
import io.millrace.core.limits.ClientMemory;

/** The receiving side of a call whose client is a group member. Use it only on the call's loop. */
public interface MemberSession<Q> {
    /** Its requests are lists of short names and numbers. */
    int HEAP_FACTOR = 8;

    /** Runs {@code readNext} once the session can take another request. */
    void onRequest(Q request, Runnable readNext);

    /** Leaves the group after the last request, and then completes the call. */
    void close();

    static ClientMemory.Charge charge(CallScope call, Message request) {
        ClientMemory.Charge charge = call.newCharge();
        charge.set(HEAP_FACTOR * CountedRequest.chargeFor(request.getSerializedSize()));
        return charge;
    }
}
