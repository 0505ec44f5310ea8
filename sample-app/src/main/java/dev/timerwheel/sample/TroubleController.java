package dev.timerwheel.sample;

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

    TroubleController(StandInSupplier supplier, RowLocker locker) {
        this.supplier = supplier;
        this.locker = locker;
    }

    @GetMapping
    Trouble trouble() {
        return new Trouble(supplier.isHanging(), locker.lockedOrder());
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

    record Trouble(boolean supplierHanging, @Nullable Long lockedOrder) {}
}
