package dev.timerwheel.sample;

import jakarta.servlet.http.HttpServletRequest;
import java.net.URI;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Lets a visitor cause the trouble that limits are for. */
@RestController
@RequestMapping("/demo/trouble")
class TroubleController {

    private final StandInSupplier supplier;
    private final RowLocker locker;
    private final Flood flood;

    TroubleController(StandInSupplier supplier, RowLocker locker, Flood flood) {
        this.supplier = supplier;
        this.locker = locker;
        this.flood = flood;
    }

    @GetMapping
    Trouble trouble() {
        return new Trouble(supplier.isHanging(), locker.lockedOrder(), flood.progress());
    }

    @PutMapping("/supplier")
    Trouble supplier(@RequestParam boolean hanging) {
        supplier.setHanging(hanging);
        return trouble();
    }

    @PutMapping("/lock/{id}")
    Trouble lock(@PathVariable long id) {
        locker.lock(id);
        return trouble();
    }

    @DeleteMapping("/lock")
    Trouble unlock() {
        locker.unlock();
        return trouble();
    }

    /** The address is this server's own, and nothing that a client says can change it. */
    @PutMapping("/flood")
    Trouble flood(HttpServletRequest request) {
        flood.start(URI.create("http://127.0.0.1:" + request.getLocalPort() + "/valuations/ACME"));
        return trouble();
    }

    record Trouble(boolean supplierHanging, @Nullable Long lockedOrder, Flood.Progress flood) {}
}
